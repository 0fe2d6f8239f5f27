use std::io::Cursor;

use image::codecs::gif::GifEncoder;
use image::{DynamicImage, Frame, ImageFormat, Rgba, RgbaImage};
use img_parts::ImageEXIF;
use img_parts::png::{Png, PngChunk};
use img_parts::webp::WebP;
use jpeg_encoder::{ColorType, Encoder};
use moxcms::ColorProfile;

use super::*;

const RED: [u8; 3] = [200, 60, 60];
const BLUE: [u8; 3] = [40, 60, 200];
const WHITE: [u8; 3] = [255; 3];
const FEED: ImageLimits =
    ImageLimits { kinds: &[Kind::Jpeg], width: 1440, ratio: (0.8, 1.91), animation: None, ..ImageLimits::ANY };

pub fn only(image: ImageLimits) -> Limits {
    Limits { image: Some(image), ..Limits::default() }
}

/// Red on the left, blue on the right.
pub fn halves(width: u32, height: u32) -> RgbaImage {
    let opaque = |[red, green, blue]: [u8; 3]| Rgba([red, green, blue, 255]);
    RgbaImage::from_fn(width, height, |x, _| opaque(if x < width / 2 { RED } else { BLUE }))
}

fn noise(width: u32, height: u32) -> RgbaImage {
    let mut random = fastrand::Rng::with_seed(1);
    RgbaImage::from_fn(width, height, |_, _| Rgba([random.u8(..), random.u8(..), random.u8(..), 255]))
}

pub fn jpeg(pixels: &RgbaImage, set_up: impl FnOnce(&mut Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut data = Vec::new();
    let mut encoder = Encoder::new(&mut data, 95);
    set_up(&mut encoder);
    encoder.encode(pixels, pixels.width() as u16, pixels.height() as u16, ColorType::Rgba).unwrap();
    data
}

fn written(pixels: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut data = Cursor::new(Vec::new());
    pixels.into().write_to(&mut data, format).unwrap();
    data.into_inner()
}

pub fn png(pixels: &RgbaImage) -> Vec<u8> {
    written(pixels.clone(), ImageFormat::Png)
}

pub fn webp(pixels: &RgbaImage) -> Vec<u8> {
    written(pixels.clone(), ImageFormat::WebP)
}

pub fn gif(frames: usize) -> Vec<u8> {
    let mut data = Vec::new();
    GifEncoder::new(&mut data).encode_frames((0..frames).map(|_| Frame::new(halves(24, 16)))).unwrap();
    data
}

/// An orientation, and something private.
fn exif(orientation: u8) -> Vec<u8> {
    [&b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[orientation], b"\0\0\0\0\0\0PRIVADO"].concat()
}

fn data(media: &Media) -> &[u8] {
    let Data::Memory(data) = &media.data else { panic!("an image is in memory") };
    data
}

/// The output's pixels, once its own account of itself is checked.
pub fn shown(media: &Media) -> RgbaImage {
    let pixels = image::load_from_memory(data(media)).unwrap().into_rgba8();
    assert_eq!(image::guess_format(data(media)).unwrap().to_mime_type(), media.kind.mime());
    assert_eq!((pixels.dimensions(), data(media).len() as u64), ((media.width, media.height), media.bytes));
    assert_eq!(media.hash, hex::encode(crate::digest::sha256(data(media))));
    assert!(!data(media).windows(7).any(|it| it == b"PRIVADO"));
    pixels
}

#[track_caller]
fn assert_colour(pixels: &RgbaImage, x: u32, y: u32, colour: [u8; 3]) {
    let pixel = pixels.get_pixel(x, y).0;
    assert!(pixel.iter().zip(colour).all(|(a, b)| a.abs_diff(b) <= 5), "{pixel:?} is not {colour:?}");
}

#[test]
fn a_jpeg_that_fits_loses_its_metadata_and_nothing_else() {
    for progressive in [false, true] {
        let coding = |encoder: &mut Encoder<&mut Vec<u8>>| {
            encoder.set_progressive(progressive);
            encoder.set_restart_interval(2);
        };
        let bare = jpeg(&noise(48, 48), coding);
        let mut tagged = jpeg(&noise(48, 48), |encoder| {
            coding(encoder);
            encoder.add_exif_metadata(&exif(1)).unwrap();
            encoder.add_app_segment(13, b"Photoshop 3.0\0PRIVADO\xff\xd9".into()).unwrap();
        });
        tagged.extend(b"PRIVADO\xff\xd9");
        let media = prepared(&tagged, None, only(FEED)).unwrap();
        assert_eq!(data(&media), bare);
        assert_eq!(media.source_hash, hex::encode(crate::digest::sha256(&tagged)));
    }
}

#[test]
fn other_formats_lose_their_metadata_too() {
    let picture = halves(24, 16);
    let mut tagged_png = Png::from_bytes(png(&picture).into()).unwrap();
    tagged_png.set_exif(Some(exif(1).into()));
    tagged_png.chunks_mut().insert(1, PngChunk::new(*b"tEXt", "Author\0PRIVADO".into()));
    let mut tagged_webp = WebP::from_bytes(webp(&picture).into()).unwrap();
    tagged_webp.set_exif(Some(exif(1).into()));
    let tagged_gif = [gif(1).strip_suffix(b";").unwrap(), b"\x21\xfe\x07PRIVADO\0;"].concat();
    for (tagged, kind) in [
        (tagged_png.encoder().bytes().to_vec(), Kind::Png),
        (tagged_webp.encoder().bytes().to_vec(), Kind::WebP),
        (tagged_gif, Kind::Gif),
    ] {
        let media = prepared(&[&tagged[..], b"PRIVADO"].concat(), None, ANY).unwrap();
        assert_eq!((media.kind, shown(&media)), (kind, picture.clone()));
    }
}

#[test]
fn a_photo_taken_upright_is_turned_and_judged_as_shown() {
    let photo = jpeg(&halves(64, 32), |encoder| encoder.add_exif_metadata(&exif(6)).unwrap());
    let pixels = shown(&prepared(&photo, None, ANY).unwrap());
    assert_eq!(pixels.dimensions(), (32, 64));
    assert_colour(&pixels, 16, 4, RED);
    assert_colour(&pixels, 16, 60, BLUE);
    assert_refused(prepared(&photo, None, only(FEED)), &["32×64"]);
    assert_eq!(shown(&prepared(&photo, Some(Fit::Crop), only(FEED)).unwrap()).dimensions(), (32, 40));
}

#[test]
fn only_a_profile_other_than_srgb_is_converted() {
    let with =
        |profile: ColorProfile| jpeg(&halves(32, 32), |it| it.add_icc_profile(&profile.encode().unwrap()).unwrap());
    let srgb = with(ColorProfile::new_srgb());
    assert_eq!(data(&prepared(&srgb, None, ANY).unwrap()), srgb);
    assert_colour(&shown(&prepared(&with(ColorProfile::new_display_p3()), None, ANY).unwrap()), 4, 4, [217, 42, 52]);
}

#[test]
fn print_grey_and_deep_images_come_out_in_their_colours() {
    let flat = |pixel: &[u8], colour| {
        let mut data = Vec::new();
        Encoder::new(&mut data, 95).encode(&pixel.repeat(32 * 32), 32, 32, colour).unwrap();
        data
    };
    let small = only(ImageLimits { width: 16, ..FEED });
    for (source, limits, colour) in [
        (flat(&[0, 255, 255, 0], ColorType::Cmyk), ANY, [255, 0, 0]),
        (flat(&[255, 0, 0, 128], ColorType::CmykAsYcck), ANY, [0, 127, 127]),
        (flat(&[90], ColorType::Luma), small, [90; 3]),
        (written(DynamicImage::from(halves(32, 32)).into_rgb16(), ImageFormat::Png), small, RED),
    ] {
        let media = prepared(&source, None, limits).unwrap();
        assert_ne!(data(&media), source);
        assert_colour(&shown(&media), 2, 2, colour);
    }
}

#[test]
fn a_transparent_logo_is_laid_over_white_only_for_jpeg() {
    let logo = png(&RgbaImage::from_fn(64, 64, |x, _| Rgba([0, 0, 0, if x < 32 { 255 } else { 0 }])));
    let flat = shown(&prepared(&logo, None, only(FEED)).unwrap());
    assert_colour(&flat, 8, 8, [0; 3]);
    assert_colour(&flat, 56, 8, WHITE);
    let small = shown(&prepared(&logo, None, only(ImageLimits { width: 32, ..ImageLimits::ANY })).unwrap());
    assert_eq!((small.get_pixel(4, 4)[3], small.get_pixel(28, 4)[3]), (255, 0));
}

#[test]
fn a_wrong_ratio_is_refused_unless_the_card_says_what_to_do() {
    prepared(&png(&halves(108, 135)), None, only(FEED)).unwrap();
    let story = png(&halves(108, 192));
    assert_refused(prepared(&story, None, only(FEED)), &["108×192", "9:16", "de 4:5 a 1,91:1", "ajuste: recortar"]);
    let cropped = shown(&prepared(&story, Some(Fit::Crop), only(FEED)).unwrap());
    assert_eq!(cropped.dimensions(), (108, 135));
    assert_colour(&cropped, 2, 2, RED);
    let padded = shown(&prepared(&story, Some(Fit::Pad), only(FEED)).unwrap());
    assert_eq!(padded.dimensions(), (154, 192));
    [(5, WHITE), (40, RED), (110, BLUE), (150, WHITE)]
        .into_iter()
        .for_each(|(x, it)| assert_colour(&padded, x, 90, it));
}

#[test]
fn the_usual_link_image_passes_as_1_91() {
    let media = prepared(&png(&halves(600, 314)), None, only(FEED)).unwrap();
    assert_eq!((media.width, media.height), (599, 314));
}

#[test]
fn a_heavy_image_gives_up_quality_and_then_size() {
    let photo = jpeg(&noise(360, 120), |_| {});
    let under = |bytes| prepared(&photo, None, only(ImageLimits { bytes, ..ImageLimits::ANY }));
    let (lighter, smaller) = (under(photo.len() as u64 / 2).unwrap(), under(10_000).unwrap());
    assert!(lighter.bytes <= photo.len() as u64 / 2 && lighter.width == 360);
    assert!(smaller.bytes <= 10_000 && shown(&smaller).width() / 3 == smaller.height, "{}", smaller.width);
    assert_refused(under(100), &["no cabe"]);
}

#[test]
fn channels_share_an_output_and_do_not_change_each_others() {
    let file = saved(&png(&noise(200, 200)));
    let limits = [FEED, ImageLimits { bytes: 8_000_000, width: 2000, ..FEED }, ImageLimits { bytes: 30_000, ..FEED }];
    let requests = limits.map(|it| Request { file: file.path(), fit: None, limits: only(it) });
    let together: Vec<_> = prepare(&requests).into_iter().map(Result::unwrap).collect();
    assert!(Arc::ptr_eq(&together[0], &together[1]));
    assert_ne!(together[0].hash, together[2].hash);
    assert_eq!(prepare(&requests[2..]).remove(0).unwrap().hash, together[2].hash);
}

#[test]
fn an_animation_goes_whole_or_not_at_all() {
    for animation in [&gif(3)[..], include_bytes!("../../../tests/fixtures/media/animated.webp")] {
        let media = prepared(animation, None, ANY).unwrap();
        assert!(media.animated && data(&media) == animation);
        for (limits, cause) in [
            (FEED, "animado"),
            (ImageLimits { animation: None, ..ImageLimits::ANY }, "animado"),
            (ImageLimits { width: 10, ..ImageLimits::ANY }, "24 px de ancho"),
            (ImageLimits { animation: Some(AnimationLimits { bytes: 9, pixels: 999 }), ..ImageLimits::ANY }, "pesa"),
        ] {
            assert_refused(prepared(animation, Some(Fit::Crop), only(limits)), &[cause]);
        }
    }
    assert_eq!(prepared(&gif(1), None, only(FEED)).unwrap().kind, Kind::Jpeg);
}

#[test]
fn absurd_dimensions_and_weights_are_refused_unread() {
    let mut huge = gif(1);
    huge[6..10].fill(0xFF);
    assert_refused(prepared(&huge, None, ANY), &["65535×65535", "110 megapíxeles"]);
    assert_refused(prepared(&png(&halves(2, 70_000)), None, ANY), &["2×70000", "65500 px"]);
    let file = saved(&gif(1));
    file.as_file().set_len(101_000_000).unwrap();
    let problem = prepare(&[Request { file: file.path(), fit: None, limits: ANY }]).remove(0).unwrap_err();
    assert!(problem.message.ends_with("pesa 101 MB y el máximo es 100 MB"), "{problem}");
}
