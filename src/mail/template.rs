//! The page around a mail's content: ours, or a brand's own `plantilla`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use css_inline::CSSInliner;
use html_escape::encode_quoted_attribute as escape;
use minijinja::{Environment, Value};
use regex::Regex;

use super::Picture;
use super::fields::Gaps;
use crate::problem::{Problem, suggest};
use crate::source;
use crate::text::spanish::bytes;

const LARGEST_FILE: u64 = 200_000;
/// It bounds how deep elements nest, which the CSS inliner follows by recursion.
const MOST_ELEMENTS: usize = 2_000;
const MOST_TEXT_ELEMENTS: usize = 10_000;
const LARGEST_PAGE: usize = 2_000_000;
/// The width of the column, in CSS pixels. Outlook obeys only an image's `width` attribute.
const COLUMN: u32 = 536;

const VARIABLES: [&str; 12] = [
    "contenido",
    "cards",
    "primera_card",
    "otras_cards",
    "boton",
    "enlace",
    "baja",
    "enlace_baja",
    "asunto",
    "preencabezado",
    "marca",
    "idioma",
];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// What a template is given. The texts carry the marks of their gaps, and are empty when absent.
pub(super) struct Parts<'a> {
    pub brand: &'a str,
    pub language: &'a str,
    pub subject: String,
    pub preheader: String,
    /// HTML.
    pub content: String,
    /// Each with its address.
    pub pictures: Vec<(String, &'a Picture)>,
    pub link: String,
    pub button: String,
    pub has_own_button: bool,
    pub unsubscribe: String,
    pub unsubscribe_label: &'a str,
}

pub(super) struct Template(String);

impl Template {
    pub fn standard() -> Self {
        Self(include_str!("standard.html").to_owned())
    }

    /// Only variables and conditions are allowed: with no loop or expression, the work is bounded.
    /// Any other `{{name}}` is a merge field.
    pub fn read(path: &Path, gaps: &mut Gaps<'_>) -> Result<Self, Problem> {
        static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{.*?\}\}|\{%.*?%\}"));
        static CONDITION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^\{%-?\s*(?:(?:if|elif)\s+(?:not\s+)?(\w+)|else|endif)\s*-?%\}$"));
        let text = source::read_text(path, LARGEST_FILE)?;
        if elements(&text) > MOST_ELEMENTS {
            let message = format!("la plantilla tiene más de {MOST_ELEMENTS} elementos");
            return Err(Problem::new(message, "Simplifícala."));
        }
        let (mut checked, mut end) = (String::new(), 0);
        for tag in TAG.find_iter(&text) {
            let written = tag.as_str();
            let refuse = |fix: String| {
                let (line, shown) = (text[..=tag.start()].lines().count(), written.lines().next().unwrap_or_default());
                Problem::new(format!("la línea {line} de la plantilla usa «{shown:.60}», que no se admite"), fix)
            };
            let name = crate::text::fold(written.trim_matches(['{', '}']));
            checked += &text[end..tag.start()];
            end = tag.end();
            if let Some(condition) = CONDITION.captures(written) {
                if let Some(name) = condition.get(1).filter(|name| !VARIABLES.contains(&name.as_str())) {
                    return Err(refuse(suggest(name.as_str(), VARIABLES)));
                }
                checked += written;
            } else if VARIABLES.contains(&name.as_str()) {
                checked += &format!("{{{{ {name} }}}}");
            } else {
                let marked = gaps.mark_fields(written);
                if gaps.only(&marked).is_none() {
                    return Err(refuse("Usa solo «{{ variable }}» y «{% if variable %}…{% endif %}».".into()));
                }
                checked += &marked;
            }
        }
        Ok(Self(checked + &text[end..]))
    }

    /// The page without the unsubscribe link, and with it.
    pub fn apply(&self, parts: &Parts<'_>) -> Result<[String; 2], Problem> {
        let (without, with) = (self.fill(parts, "")?, self.fill(parts, &parts.unsubscribe)?);
        check_complete(&with, parts, &parts.unsubscribe)?;
        check_complete(&without, parts, "")?;
        let with = inline(&with)?;
        check_size(with.len())?;
        Ok([inline(&without)?, with])
    }

    fn fill(&self, parts: &Parts<'_>, unsubscribe: &str) -> Result<String, Problem> {
        let cards: Vec<String> = parts.pictures.iter().map(|(address, picture)| card(address, picture)).collect();
        let (first, others) = cards.split_at(cards.len().min(1));
        let (link, label) = (escape(&parts.link), escape(parts.unsubscribe_label));
        let button = format!(
            r#"<table class="boton" role="presentation" cellpadding="0" cellspacing="0" border="0"><tr><td><a href="{link}">{}</a></td></tr></table>"#,
            escape(&parts.button)
        );
        let leave = format!(r#"<a class="baja" href="{unsubscribe}">{label}</a>"#);
        let values: [String; VARIABLES.len()] = [
            parts.content.clone(),
            cards.concat(),
            first.concat(),
            others.concat(),
            if link.is_empty() { String::new() } else { button },
            link.into(),
            if unsubscribe.is_empty() { String::new() } else { leave },
            unsubscribe.into(),
            escape(&parts.subject).into(),
            escape(&parts.preheader).into(),
            escape(parts.brand).into(),
            escape(parts.language).into(),
        ];

        let uses = |name: &str| self.0.matches(&format!("{{{{ {name} }}}}")).count();
        let size: usize = VARIABLES.iter().zip(&values).map(|(name, value)| uses(name) * value.len()).sum();
        check_size(size)?;
        // Each costs the inliner a kilobyte or more.
        if elements(&parts.content) * uses("contenido") > MOST_TEXT_ELEMENTS {
            let message = format!("el correo tiene más de {MOST_TEXT_ELEMENTS} párrafos, enlaces y marcas");
            return Err(Problem::new(message, "Acorta el texto."));
        }
        let context: BTreeMap<_, _> = VARIABLES.into_iter().zip(values.map(Value::from_safe_string)).collect();
        Environment::empty().render_str(&self.0, context).map_err(|error| {
            let message = format!("la plantilla no se entiende en la línea {}", error.line().unwrap_or(1));
            Problem::new(message, "Comprueba que cada «{% if %}» tiene su «{% endif %}», y que se cierran «{{» y «{#».")
        })
    }
}

fn elements(html: &str) -> usize {
    html.matches('<').count() - html.matches("</").count()
}

fn check_size(size: usize) -> Result<(), Problem> {
    let message = || format!("el correo ocupa más de {} sin las imágenes", bytes(LARGEST_PAGE as u64));
    if size > LARGEST_PAGE { Err(Problem::new(message(), "Acorta el texto.")) } else { Ok(()) }
}

fn card(address: &str, picture: &Picture) -> String {
    let width = picture.width.clamp(1, COLUMN);
    let height = u64::from(picture.height) * u64::from(width) / u64::from(picture.width.max(1));
    let alt = escape(picture.alt.as_deref().unwrap_or_default());
    format!(r#"<img class="card" src="{address}" alt="{alt}" width="{width}" height="{}">"#, height.max(1))
}

fn check_complete(page: &str, parts: &Parts<'_>, unsubscribe: &str) -> Result<(), Problem> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)<!--.*?(?:-->|$)"));
    let page = COMMENT.replace_all(page, "");
    let shown = [
        (page.contains(&parts.content), "el texto", "contenido"),
        (parts.pictures.iter().all(|(address, _)| page.contains(address)), "las cards", "cards"),
        (page.contains(&*escape(&parts.link)), "el enlace", "boton"),
        (!parts.has_own_button || parts.link.is_empty() || page.contains(&*escape(&parts.button)), "el botón", "boton"),
        (page.contains(&*escape(&parts.preheader)), "el preencabezado", "preencabezado"),
        (page.contains(unsubscribe), "el enlace de baja", "baja"),
    ];
    let (lost, variables): (Vec<_>, Vec<_>) =
        shown.into_iter().filter(|it| !it.0).map(|(_, what, name)| (what, format!("«{{{{ {name} }}}}»"))).unzip();
    if lost.is_empty() {
        return Ok(());
    }
    let fix = format!("Añade {} donde corresponda.", variables.join(", "));
    Err(Problem::new(format!("la plantilla deja fuera {}", lost.join(", ")), fix))
}

/// Many mail programs ignore style sheets. Ours goes first, so that a template's own rules win.
fn inline(page: &str) -> Result<String, Problem> {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<head(?:\s[^>]*)?>|<body[\s>]"));
    let at =
        START.find(page).map_or(0, |it| if it.as_str()[1..].starts_with(['h', 'H']) { it.end() } else { it.start() });
    let page = format!("{}<style>{}</style>{}", &page[..at], include_str!("parts.css"), &page[at..]);
    let options = CSSInliner::options().load_remote_stylesheets(false).keep_link_tags(true).keep_at_rules(true);
    options.minify_css(true).build().inline(&page).map_err(|error| {
        Problem::new(format!("el CSS de la plantilla no se entiende ({error})"), "Revisa sus «style».")
    })
}
