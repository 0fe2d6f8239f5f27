//! Decides, from an image's header alone, what a channel gets.

use super::container::{Image, MOST_PIXELS, MOST_SIDE, area};
use super::refusal::label;
use super::{Fit, ImageLimits, Refusal};

/// How far outside a range of ratios resizing absorbs: the usual 1200×628 is 1,9108:1, not 1,91:1.
const UNNOTICEABLE: f64 = 0.002;

pub enum Target {
    /// The file as it is, without its metadata.
    Original,
    Redrawn(Frame),
}

/// The geometry of an output, as shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame {
    /// The part of the image that is kept, around its centre.
    pub crop: (u32, u32),
    pub canvas: (u32, u32),
    /// Whether the image keeps its shape inside the canvas rather than filling it.
    pub padded: bool,
}

pub fn decide(image: &Image, fit: Option<Fit>, limits: &ImageLimits) -> Result<Target, Refusal> {
    if image.animated {
        return check_animation(image, limits).map(|()| Target::Original);
    }
    let frame = frame(image.size, fit, limits)?;
    let untouched = frame.canvas == image.size
        && limits.kinds.contains(&image.kind)
        && image.clean.len() as u64 <= limits.bytes
        && image.orientation == image::metadata::Orientation::NoTransforms
        && image.colour.is_srgb();
    Ok(if untouched { Target::Original } else { Target::Redrawn(frame) })
}

fn frame(size: (u32, u32), fit: Option<Fit>, limits: &ImageLimits) -> Result<Frame, Refusal> {
    let (least, most) = limits.ratio;
    let (width, height) = (f64::from(size.0), f64::from(size.1));
    let whole = (width, height);
    let (crop, canvas, padded) = match fit {
        _ if within(size, limits.ratio, UNNOTICEABLE) => (size, whole, false),
        Some(Fit::Crop) => {
            let crop = trim(size, limits.ratio);
            (crop, (crop.0.into(), crop.1.into()), false)
        }
        Some(Fit::Pad) => (size, (width.max(ceil(height * least)), height.max(ceil(width / most))), true),
        None => {
            let fix = "Añade a la card «ajuste: recortar» (quita los bordes que sobran) o «ajuste: rellenar» \
                       (añade márgenes blancos), o expórtala con otra proporción.";
            return Err(Refusal::wrong_ratio(size, limits.ratio, fix));
        }
    };
    let scale = (f64::from(limits.width.min(MOST_SIDE)) / canvas.0)
        .min(f64::from(limits.height.min(MOST_SIDE)) / canvas.1)
        .min((limits.pixels.min(MOST_PIXELS) as f64 / (canvas.0 * canvas.1)).sqrt())
        .min(1.0);
    Ok(Frame { crop, canvas: scaled(canvas, scale, limits.ratio), padded })
}

/// `size` times `scale` in whole pixels, with no rounding that takes it out of `ratio`.
pub fn scaled((width, height): (f64, f64), scale: f64, ratio: (f64, f64)) -> (u32, u32) {
    trim((floor(width * scale), floor(height * scale)), ratio)
}

/// The largest part of `size` whose ratio is in range.
fn trim((width, height): (u32, u32), (least, most): (f64, f64)) -> (u32, u32) {
    (width.min(floor(f64::from(height) * most)), height.min(floor(f64::from(width) / least)))
}

/// Rounds down to at least one pixel, forgiving the error in ratios such as 0,8.
fn floor(pixels: f64) -> u32 {
    ((pixels + 1e-6) as u32).max(1)
}

fn ceil(pixels: f64) -> f64 {
    (pixels - 1e-6).ceil()
}

pub fn within((width, height): (u32, u32), (least, most): (f64, f64), tolerance: f64) -> bool {
    (least * (1.0 - tolerance)..=most * (1.0 + tolerance)).contains(&(f64::from(width) / f64::from(height)))
}

fn check_animation(image: &Image, limits: &ImageLimits) -> Result<(), Refusal> {
    const FIX: &str = "Una animación no se reduce ni se ajusta sola: expórtala de nuevo dentro del límite.";
    let Some(animation) = limits.animation.filter(|_| limits.kinds.contains(&image.kind)) else {
        return Err(Refusal::new(
            format!("es un {} animado y este canal no lo admite", label(image.kind)),
            "Usa en esta variante una imagen fija o, si el canal admite vídeo, un MP4.",
        ));
    };
    let ((width, height), bytes) = (image.size, image.clean.len() as u64);
    if bytes > animation.bytes {
        Err(Refusal::heavy(bytes, animation.bytes, FIX))
    } else if area(image.size) > animation.pixels {
        Err(Refusal::many_pixels(image.size, animation.pixels, FIX))
    } else if width > limits.width {
        Err(Refusal::new(format!("mide {width} px de ancho y el máximo es {} px", limits.width), FIX))
    } else if height > limits.height {
        Err(Refusal::new(format!("mide {height} px de alto y el máximo es {} px", limits.height), FIX))
    } else if !within(image.size, limits.ratio, 1e-9) {
        Err(Refusal::wrong_ratio(image.size, limits.ratio, FIX))
    } else {
        Ok(())
    }
}
