//! The one way in which a file becomes text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use unicode_normalization::UnicodeNormalization;

use crate::files;
use crate::problem::Problem;
use crate::text::spanish;

const SAVE_AS_UTF8: &str = "Ábrelo y guárdalo como texto con la codificación UTF-8.";

/// The text of a file of at most `limit` bytes, with LF line ends and no BOM.
///
/// A BOM names the encoding; without one it is UTF-8 or, failing that, Windows-1252.
pub fn read_text(path: &Path, limit: u64) -> Result<String, Problem> {
    Ok(Encoded::read(path, limit)?.text)
}

/// A file's text, and what is needed to write it back with its own line ends.
#[derive(Debug)]
pub struct Encoded {
    /// With LF line ends.
    pub text: String,
    pub crlf: bool,
}

impl Encoded {
    pub fn read(path: &Path, limit: u64) -> Result<Self, Problem> {
        let bytes = read_bytes(path, limit)?;
        let text = decode(&bytes).map_err(|cause| Problem::new(format!("«{}» {cause}", shown(path)), SAVE_AS_UTF8))?;
        let crlf = text.contains("\r\n");
        let text = text.trim_start_matches('\u{feff}');
        let text = if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.to_owned() };
        Ok(Self { text, crlf })
    }
}

/// The bytes of a regular file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>, Problem> {
    let refuse = |cause: &str, fix: &str| Problem::new(format!("no se puede leer «{}»: {cause}", shown(path)), fix);
    let unreadable = |error: io::Error| refuse(&files::explain(&error), "Comprueba la ruta y sus permisos.");
    // Opening a pipe would wait for ever.
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(refuse("no es un archivo", "Comprueba la ruta."));
    }
    let mut bytes = Vec::new();
    if metadata.len() <= limit {
        bytes.reserve(metadata.len() as usize + 1);
        let file = File::open(path).map_err(unreadable)?;
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if metadata.len().max(bytes.len() as u64) > limit {
        let cause = format!("ocupa más del máximo, que es {}", spanish::bytes(limit));
        return Err(refuse(&cause, "Comprueba que es el archivo correcto, o divídelo."));
    }
    Ok(bytes)
}

/// A path as the user should see it: from the current folder, when it is inside it.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).ok().filter(|it| !it.as_os_str().is_empty()).unwrap_or(path).display().to_string()
}

/// The error ends a sentence about the file.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, &'static str> {
    let bom = Encoding::for_bom(bytes);
    let (encoding, skipped) = bom.unwrap_or((UTF_8, 0));
    let text = match encoding.decode_without_bom_handling_and_without_replacement(&bytes[skipped..]) {
        _ if bom.is_none() && bytes.contains(&0) => return Err("no es un archivo de texto, o es UTF-16 sin BOM"),
        Some(text) => text,
        None if bom.is_some() || has_utf8_letters(bytes) => return Err("está dañado o mezcla dos codificaciones"),
        None if is_mac_or_dos(bytes) => {
            return Err("no está en UTF-8, y podría usar una codificación antigua de Mac o de MS-DOS");
        }
        None => WINDOWS_1252.decode_without_bom_handling(bytes).0,
    };
    if text.contains('\0') { Err("no es un archivo de texto") } else { Ok(text) }
}

/// Only UTF-8's accents, punctuation and emoji count: `Í»` in Windows-1252 is valid UTF-8 by chance.
fn has_utf8_letters(bytes: &[u8]) -> bool {
    let mut letters = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
    letters.any(|it| matches!(it, '\u{a0}'..='\u{ff}' | '\u{2010}'..='\u{20ac}' | '\u{1f000}'..='\u{1faff}'))
}

/// Those code pages keep Spanish letters where Windows-1252 has signs. A sign that follows a letter,
/// in a file with no accent of its own, could be either.
fn is_mac_or_dos(bytes: &[u8]) -> bool {
    let is_letter = |at: usize| {
        let [before, after] = [at.wrapping_sub(1), at + 1].map(|it| bytes.get(it).copied().unwrap_or_default());
        match bytes[at] {
            0x82 | 0x87 | 0x8e | 0x96 | 0x97 | 0x9c | 0x9f | 0xa1..=0xa5 => before.is_ascii_alphabetic(),
            0x83 | 0x90 | 0xb5 => after.is_ascii_alphabetic(),
            // Also the apostrophe of `O’Brien`, and the no-break space that ends a pasted cell.
            0x92 => before.is_ascii_lowercase(),
            0xa0 => before.is_ascii_alphabetic() && (after.is_ascii_lowercase() || after == b' '),
            _ => false,
        }
    };
    !bytes.iter().any(|byte| b"\xe1\xe9\xed\xf1\xf3\xfa".contains(byte)) && (0..bytes.len()).any(is_letter)
}

/// The name of a brand, a channel or a piece as keys spell it: trimmed, in lower case and NFC.
pub fn name(typed: &str) -> String {
    let lower = typed.trim().to_lowercase();
    if lower.is_ascii() { lower } else { lower.nfc().collect() }
}
