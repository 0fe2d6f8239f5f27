//! YAML's traps in a marketer's words: what was typed, rather than what the parser expected.
//!
//! Nothing here quotes a value, since the config may hold a secret.

use std::ops::Range;
use std::sync::Arc;

use granit_parser::{ErrorKind, ScanError};

use super::yaml::MAX_DEPTH;
use crate::problem::{Place, Problem, Source};

pub const QUOTE_IT: &str =
    "Pon el texto entero entre comillas rectas (\"…\"), o escribe «|» tras la clave y el texto debajo, con sangría.";

const CURLY_QUOTES: [(char, char); 3] = [('“', '”'), ('‘', '’'), ('„', '“')];

pub fn explain(source: &Arc<Source>, error: &ScanError) -> Problem {
    let text = source.text.as_str();
    let place = |span| Place { source: source.clone(), span };
    if let Some(at) = text.find("<<<<<<< ") {
        let fix = "Elige una de las dos versiones y borra las líneas «<<<<<<<», «=======» y «>>>>>>>».";
        return Problem::new("hay un conflicto de git sin resolver", fix).at(&place(line_around(text, at)));
    }
    let at = text.floor_char_boundary(error.marker().byte_offset().unwrap_or_default().min(text.trim_end().len()));
    let line = line_around(text, at);
    // A key without its space reads as a text that runs on, so the parser fails a line later.
    let before = line_around(text, text[..line.start].trim_end().len());
    let is_open = |&(open, close): &(char, char)| text[before.clone()].rfind(open) > text[before.clone()].rfind(close);
    if matches!(error.kind(), ErrorKind::InvalidColonPlacement | ErrorKind::InvalidFlowScalarIndent)
        && let Some((open, _)) = [('[', ']'), ('{', '}')].into_iter().find(is_open)
    {
        return unclosed(open).at(&place(before));
    }
    let runs_on = matches!(error.kind(), ErrorKind::MappingValueNotAllowed | ErrorKind::SimpleKeyExpected);
    let unspaced = [&line, &before].into_iter().find(|it| runs_on && lacks_space(&text[(*it).clone()]));
    match unspaced {
        Some(line) if text[line.clone()].contains(":\u{a0}") => hard_space().at(&place(line.clone())),
        Some(line) => missing_space().at(&place(line.clone())),
        None => cause(error.kind(), &text[line.clone()]).at(&place(line)),
    }
}

fn cause(kind: &ErrorKind, line: &str) -> Problem {
    use ErrorKind::*;
    let content = line.trim_start();
    let indent = &line[..line.len() - content.len()];
    let item = content.strip_prefix("- ");
    let value = content.split_once(": ").map(|(_, value)| value).or(item).unwrap_or_default().trim();
    let first = value.chars().next().unwrap_or_default();
    match kind {
        RecursionLimitExceeded => too_deep(),
        TooManyComments => Problem::new("hay demasiadas líneas de comentario seguidas", "Borra las que sobren."),
        UnexpectedCharacter { character } if character.is_control() => invisible(*character),
        _ if line.starts_with("```") => {
            Problem::new("el archivo conserva las marcas «```» de un chat o una web", "Borra esas líneas.")
        }
        _ if indent.contains('\u{a0}') => hard_space(),
        _ if indent.contains('\t') || matches!(kind, TabNotAllowed | TabInBlockIndentation | TabInIndentation) => {
            Problem::new("la sangría tiene un tabulador", "Cámbialo por espacios: dos por nivel.")
        }
        _ if CURLY_QUOTES.iter().any(|(open, _)| *open == first) => curly_quotes(),
        _ if line.contains("${") && (line.contains('[') || line.matches('{').count() > line.matches("${").count()) => {
            Problem::new("«${…}» no puede ir sin comillas entre llaves o corchetes", "Escribe \"${NOMBRE}\".")
        }
        UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape | InvalidUnicodeEscape => Problem::new(
            "entre comillas dobles, «\\» tiene un significado especial",
            "Usa comillas simples ('…') o, si es una ruta, escríbela con «/».",
        ),
        UnclosedQuotedScalar | InvalidQuotedScalarIndent | DocumentIndicatorInQuotedScalar => {
            Problem::new("hay unas comillas sin cerrar", "Ciérralas al final del texto.")
        }
        InvalidTrailingSingleQuotedScalar | InvalidTrailingDoubleQuotedScalar => Problem::new(
            "el texto sigue después de cerrar las comillas, o unas anteriores no se cerraron",
            "Si el texto lleva comillas, escribe «|» tras la clave y el texto debajo, con sangría.",
        ),
        UnclosedFlowCollection { open } | MismatchedFlowCollectionEnd { open, .. } => unclosed(*open),
        InvalidBlockScalarHeader => {
            Problem::new("tras «|» o «>» no puede ir nada en la misma línea", "Pasa el texto debajo, con sangría.")
        }
        UnknownAnchor => special_start('*'),
        ExpectedFlowMappingSeparator | ExpectedFlowSequenceSeparator => Problem::new(
            "falta una coma, o cerrar un «[» o un «{» anterior",
            "Separa los elementos con comas, y pon entre comillas los que lleven signos.",
        ),
        _ if "@`%*&![]{},?-".contains(first) => special_start(first),
        MappingValueNotAllowed if value.contains(": ") || value.ends_with(':') => {
            Problem::new("el texto lleva «:» y YAML lo toma por otra clave", QUOTE_IT)
        }
        CommentInterceptedScalar => Problem::new("un «#» corta el texto: YAML lo toma por un comentario", QUOTE_IT),
        SimpleKeyExpected => Problem::new(
            "esta línea no tiene la forma «clave: valor»",
            "Si continúa el texto anterior, dale más sangría que a su clave; si es una clave, añade «: ».",
        ),
        MappingValueNotAllowed
        | ExpectedBlockMappingKey
        | ExpectedBlockSequenceEntry
        | InvalidIndentation
        | InvalidBlockScalarIndent
        | BlockSequenceEntryNotAllowed => Problem::new(
            "la sangría de esta línea no encaja con las anteriores",
            "Alinea las claves de un mismo nivel. Para un texto de varias líneas, escribe «|» tras su clave.",
        ),
        _ => Problem::new("esta línea no es YAML válido", format!("Revisa su sangría. ¿Lleva signos? {QUOTE_IT}")),
    }
}

fn unclosed(open: char) -> Problem {
    Problem::new(format!("hay un «{open}» sin cerrar"), format!("Ciérralo. ¿Es parte del texto? {QUOTE_IT}"))
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(0, |it| it + 1);
    start..text[at..].find('\n').map_or(text.len(), |it| at + it)
}

/// What follows the colon, if `text` starts with one word and a colon.
fn after_key(text: &str) -> Option<&str> {
    let (key, rest) = text.trim_start().split_once(':')?;
    (!key.is_empty() && key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))).then_some(rest)
}

/// `texto:Hola`, but not `https://…`.
pub fn lacks_space(line: &str) -> bool {
    after_key(line).is_some_and(|rest| !rest.is_empty() && !rest.starts_with([' ', '\t', '/']))
}

/// Whether the comment at `span` was more likely meant as text.
pub fn is_lost_text(source: &Source, span: &Range<usize>) -> bool {
    let (Some(before), Some(comment)) = (source.text.get(..span.start), source.text.get(span.start + 1..span.end))
    else {
        return false;
    };
    let before = before.rsplit('\n').next().unwrap_or_default();
    if before.trim().is_empty() {
        // `#programada: …` is a key that was switched off, and a config has no running text.
        let switched_off = comment.starts_with(char::is_lowercase) && after_key(comment).is_some();
        return source.quotable && comment.starts_with(char::is_alphanumeric) && !switched_off;
    }
    // `Calle 5 # 23-45` and `el # 1` are text; a real comment is seldom a number one space away.
    let is_number = comment.trim_start().starts_with(|it: char| it.is_ascii_digit())
        && before.strip_suffix(' ').is_some_and(|it| it.ends_with(char::is_alphanumeric));
    comment.starts_with(|it: char| !it.is_whitespace() && it != '#') || source.quotable && is_number
}

/// `[Desde 9,99 €]`, where the text at `span` ends at a decimal comma.
pub fn split_number(source: &Source, span: &Range<usize>) -> Option<Problem> {
    let is_other = |it: char| !it.is_ascii_digit();
    let decimals =
        source.text.get(span.end..)?.strip_prefix(',')?.split(is_other).next().filter(|it| !it.is_empty())?;
    let whole = source.text.get(span.clone())?.rsplit(is_other).next().filter(|it| !it.is_empty())?;
    let number =
        if source.quotable { format!("«{}»", short(&format!("{whole},{decimals}"))) } else { "un número".into() };
    let fix = "Pon ese texto entre comillas rectas. Si son dos elementos, deja un espacio tras la coma.";
    Some(Problem::new(format!("YAML partiría {number} por su coma"), fix))
}

pub fn is_in_curly_quotes(text: &str) -> bool {
    let inside = |(open, close): &(char, char)| text.strip_prefix(*open)?.strip_suffix(*close).map(|it| (it, *open));
    CURLY_QUOTES.iter().filter_map(inside).any(|(inside, open)| !inside.contains(open))
}

/// The start of `text`, for a message.
pub fn short(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut letters = text.chars().map(|it| if it.is_control() { ' ' } else { it });
    let start: String = letters.by_ref().take(LONGEST).collect();
    if letters.next().is_some() { start + "…" } else { start }
}

pub fn curly_quotes() -> Problem {
    let fix = "Cámbialas por comillas rectas (\"…\"). Si deben publicarse, añade las rectas por fuera.";
    Problem::new("YAML no reconoce las comillas tipográficas (“…”)", fix)
}

pub fn hard_space() -> Problem {
    let fix = "Suele venir de copiar y pegar: borra los espacios de la línea y escríbelos de nuevo.";
    Problem::new("hay un espacio de no separación donde YAML necesita uno normal", fix)
}

pub fn missing_space() -> Problem {
    Problem::new("falta un espacio después de «:»", "Escribe «clave: valor».")
}

pub fn invisible(character: char) -> Problem {
    let message = format!("hay un carácter de control invisible (U+{:04X})", u32::from(character));
    Problem::new(message, "Escribe de nuevo esa parte. Si es una ruta, usa «/» en vez de «\\».")
}

pub fn special_start(sign: char) -> Problem {
    Problem::new(format!("el texto empieza por «{sign}», que en YAML tiene un significado especial"), QUOTE_IT)
}

pub fn too_deep() -> Problem {
    Problem::new(format!("hay más de {MAX_DEPTH} niveles, uno dentro de otro"), "Revisa la sangría y los corchetes.")
}
