//! What an image file says of itself, and the same file without its metadata. No pixel is decoded:
//! a file is whole if its structure leads to its end marker.

use std::io::BufRead;

use bytes::Bytes;
use image::metadata::Orientation;
use img_parts::jpeg::{Jpeg, markers};
use img_parts::png::Png;
use img_parts::riff::RiffContent;
use img_parts::webp::{self, WebP};
use img_parts::{ImageEXIF, ImageICC};
use moxcms::ColorProfile;

use super::pixels::{self, Colour};
use super::{Kind, Refusal};
use crate::digest::sha256;

/// Takes a 108-megapixel phone photo.
pub const MOST_PIXELS: u64 = 110_000_000;
/// The longest side that JPEG decoders take. Shrinking a longer one takes memory in proportion to it.
pub const MOST_SIDE: u32 = 65_500;

pub struct Image {
    pub kind: Kind,
    /// As shown, after `orientation`.
    pub size: (u32, u32),
    pub orientation: Orientation,
    pub colour: Colour,
    pub animated: bool,
    /// The file with only what is needed to show it.
    pub clean: Bytes,
    pub source_hash: String,
}

#[derive(Default)]
struct Parts {
    size: (u32, u32),
    exif: Option<Bytes>,
    profile: Option<Bytes>,
    inks: bool,
    frames: usize,
    clean: Bytes,
}

impl Image {
    pub fn read(kind: Kind, data: Bytes) -> Result<Self, Refusal> {
        let parts = match kind {
            Kind::Jpeg => jpeg(&data),
            Kind::Png => png(&data),
            Kind::WebP => webp(&data),
            _ => gif(&data),
        };
        let parts = parts.filter(|it| it.size.0 > 0 && it.size.1 > 0).ok_or_else(|| Refusal::damaged(kind))?;
        if area(parts.size) > MOST_PIXELS {
            return Err(Refusal::many_pixels(parts.size, MOST_PIXELS, "Expórtala a un tamaño menor."));
        }
        if parts.size.0.max(parts.size.1) > MOST_SIDE {
            let predicate = format!("mide {}×{} y el máximo es {MOST_SIDE} px por lado", parts.size.0, parts.size.1);
            return Err(Refusal::new(predicate, "Expórtala a un tamaño menor."));
        }
        let animated = parts.frames > 1;
        let orientation = parts.exif.filter(|_| !animated).and_then(|exif| Orientation::from_exif_chunk(&exif));
        let orientation = orientation.unwrap_or(Orientation::NoTransforms);
        let profile = parts.profile.and_then(|profile| ColorProfile::new_from_slice(&profile).ok());
        Ok(Self {
            kind,
            size: pixels::turned(parts.size, orientation),
            orientation,
            colour: Colour::of(profile.as_ref(), parts.inks),
            animated,
            clean: parts.clean,
            source_hash: hex::encode(sha256(&data)),
        })
    }
}

pub fn area((width, height): (u32, u32)) -> u64 {
    u64::from(width) * u64::from(height)
}

fn jpeg(data: &Bytes) -> Option<Parts> {
    // All but the orientation is read from what would be sent, which damage can make another picture.
    let clean = Bytes::from(clean_jpeg(data)?);
    let file = Jpeg::from_bytes(clean.clone()).ok()?;
    let (width, height) = file.dimensions()?;
    // Baseline, extended and progressive: the other codings are shown by almost nothing.
    let frame = file.segments().iter().find(|it| (markers::SOF0..=markers::SOF2).contains(&it.marker()))?;
    Some(Parts {
        size: (width.into(), height.into()),
        exif: Jpeg::from_bytes(data.clone()).ok()?.exif(),
        profile: file.icc_profile(),
        inks: *frame.contents().get(5)? == 4,
        frames: 1,
        clean,
    })
}

/// `img_parts` stops at the first scan, so it sees neither a missing end nor what phones append
/// after it (a second picture with its own location, a motion clip).
fn clean_jpeg(data: &[u8]) -> Option<Vec<u8>> {
    let mut clean = Vec::with_capacity(data.len());
    clean.extend([0xFF, markers::SOI]);
    let (mut rest, mut scanned) = (data.get(2..)?, false);
    loop {
        // Coded data runs to the next marker. Inside it, 0xFF is followed by zero or a restart.
        let run = rest;
        let marker = loop {
            rest.skip_until(0xFF).ok()?;
            match *rest.first()? {
                0 | 0xFF | markers::RST0..=markers::RST7 => {}
                marker => break marker,
            }
        };
        if scanned {
            // Without its padding, which would join whatever follows a segment that is dropped.
            let coded = &run[..run.len() - rest.len()];
            clean.extend_from_slice(&coded[..coded.iter().rposition(|&byte| byte != 0xFF).map_or(0, |it| it + 1)]);
        }
        if marker == markers::EOI {
            clean.extend([0xFF, marker]);
            return scanned.then_some(clean);
        }
        let length = u16::from_be_bytes(*rest.get(1..)?.first_chunk()?);
        let segment = rest.split_off(..1 + usize::from(length))?;
        let contents = segment.get(3..)?;
        let needed = match marker {
            markers::APP0 => contents.starts_with(b"JFIF\0"),
            markers::APP2 => contents.starts_with(b"ICC_PROFILE\0"),
            markers::APP14 => contents.starts_with(b"Adobe"),
            markers::APP0..=markers::APP15 | markers::COM => false,
            _ => true,
        };
        if needed {
            clean.push(0xFF);
            clean.extend_from_slice(segment);
        }
        scanned |= marker == markers::SOS;
    }
}

fn png(data: &Bytes) -> Option<Parts> {
    const NEEDED: [&[u8; 4]; 14] = [
        b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP", b"sBIT", b"acTL",
        b"fcTL", b"fdAT",
    ];
    let mut file = Png::from_bytes(data.clone()).ok()?;
    file.chunk_by_type(*b"IDAT").and(file.chunk_by_type(*b"IEND"))?;
    let (size, exif, profile) = (file.dimensions()?, file.exif(), file.icc_profile());
    let frames = file.chunks_by_type(*b"fcTL").count();
    file.chunks_mut().retain(|chunk| NEEDED.contains(&&chunk.kind()));
    Some(Parts { size, exif, profile, frames, clean: file.encoder().bytes(), ..Parts::default() })
}

fn webp(data: &Bytes) -> Option<Parts> {
    const PICTURES: [[u8; 4]; 3] = [webp::CHUNK_VP8, webp::CHUNK_VP8L, webp::CHUNK_ANMF];
    const NEEDED: [[u8; 4]; 4] = [webp::CHUNK_VP8X, webp::CHUNK_ICCP, webp::CHUNK_ANIM, webp::CHUNK_ALPH];
    const EXIF_AND_XMP_FLAGS: u8 = 0b1100;
    let mut file = WebP::from_bytes(data.clone()).ok()?;
    let frames = file.chunks().iter().filter(|chunk| PICTURES.contains(&chunk.id())).count();
    let (size, profile) = (file.dimensions().filter(|_| frames > 0)?, file.icc_profile());
    // Writers disagree on whether the chunk opens with JPEG's prefix.
    let exif = file.chunk_by_id(webp::CHUNK_EXIF).and_then(|chunk| chunk.content().data());
    let exif = exif.map(|exif| exif.slice_ref(exif.strip_prefix(b"Exif\0\0").unwrap_or(exif)));
    file.chunks_mut().retain(|chunk| PICTURES.contains(&chunk.id()) || NEEDED.contains(&chunk.id()));
    if let Some(header) = file.chunks_mut().iter_mut().find(|chunk| chunk.id() == webp::CHUNK_VP8X) {
        let mut contents = header.content().data()?.to_vec();
        *contents.first_mut()? &= !EXIF_AND_XMP_FLAGS;
        *header.content_mut() = RiffContent::Data(contents.into());
    }
    Some(Parts { size, exif, profile, frames, clean: file.encoder().bytes(), ..Parts::default() })
}

fn gif(data: &[u8]) -> Option<Parts> {
    const PICTURE: u8 = 0x2C;
    const EXTENSION: u8 = 0x21;
    const TRAILER: u8 = 0x3B;
    const TIMING: u8 = 0xF9;
    let palette = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6usize << (flags & 7) };
    let mut rest = data;
    let mut clean = rest.split_off(..13 + palette(*data.get(10)?))?.to_vec();
    let side = |at: usize| u32::from(u16::from_le_bytes([clean[at], clean[at + 1]]));
    let (size, mut frames) = ((side(6), side(8)), 0);
    while *rest.first()? != TRAILER {
        let (mut end, needed) = match rest {
            [PICTURE, ..] => (11 + palette(*rest.get(9)?), true),
            // The one application block that matters says how many times to loop.
            [EXTENSION, label, body @ ..] => (2, *label == TIMING || body.starts_with(b"\x0bNETSCAPE2.0")),
            _ => return None,
        };
        frames += usize::from(rest[0] == PICTURE);
        while let length @ 1.. = *rest.get(end)? {
            end += 1 + usize::from(length);
        }
        let block = rest.split_off(..=end)?;
        if needed {
            clean.extend_from_slice(block);
        }
    }
    clean.push(TRAILER);
    (frames > 0).then(|| Parts { size, frames, clean: clean.into(), ..Parts::default() })
}
