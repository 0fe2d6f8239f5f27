//! Problems and notices as text: with an excerpt on a terminal, and a line each elsewhere.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::Serialize;

use super::printable;
use crate::problem::{Findings, Place, Problem};

#[derive(Serialize)]
pub struct ProblemJson {
    canal: Option<String>,
    mensaje: String,
    archivo: Option<String>,
    linea: Option<usize>,
}

impl ProblemJson {
    pub fn all(problems: &[Problem]) -> Vec<Self> {
        let one = |problem: &Problem| Self {
            canal: problem.channel.clone(),
            mensaje: problem.to_string(),
            archivo: problem.place.as_ref().map(|it| it.source.name.clone()),
            linea: problem.place.as_ref().map(Place::line),
        };
        problems.iter().map(one).collect()
    }
}

pub fn render(piece: Option<&str>, found: &Findings, is_terminal: bool) -> String {
    let mut text = String::new();
    for (level, label, list) in [(Level::WARNING, "aviso", &found.notices), (Level::ERROR, "error", &found.problems)] {
        for (problem, channels) in merged(list) {
            let subject: Vec<_> = piece.filter(|_| problem.place.is_none()).into_iter().chain(channels).collect();
            let subject = if subject.is_empty() { String::new() } else { format!("[{}] ", subject.join(", ")) };
            text += &match is_terminal {
                true => excerpt(level.clone().with_name(label), &subject, problem),
                false => {
                    let place = problem.place.as_ref().map(|it| format!("{}: ", location(it))).unwrap_or_default();
                    printable(&format!("{place}{label}: {subject}{problem}\n")).into_owned()
                }
            };
        }
    }
    text
}

/// What several channels say of the same place is said once.
fn merged(problems: &[Problem]) -> Vec<(&Problem, Vec<&str>)> {
    let mut merged: Vec<(&Problem, Vec<&str>)> = Vec::new();
    let mut seen = std::collections::HashMap::new();
    for problem in problems {
        let place = problem.place.as_ref().map(|it| (&it.source.name, &it.span));
        let index = *seen.entry((&problem.message, &problem.fix, place)).or_insert(merged.len());
        if index == merged.len() {
            merged.push((problem, Vec::new()));
        }
        merged[index].1.extend(problem.channel.as_deref());
    }
    merged
}

fn location(place: &Place) -> String {
    format!("{}:{}", place.source.name, place.line())
}

fn excerpt(level: Level<'_>, subject: &str, problem: &Problem) -> String {
    let mut group = annotate_snippets::Group::with_title(level.primary_title(format!("{subject}{}", problem.message)));
    if let Some(place) = &problem.place {
        let source = &place.source;
        // Only the first line of a long value is underlined.
        let quoted = source.text.get(place.span.clone()).filter(|_| source.quotable && !source.text.is_empty());
        group = match quoted.map(|it| place.span.start..place.span.start + it.find('\n').unwrap_or(it.len())) {
            Some(span) => group.element(
                Snippet::source(&source.text).path(&source.name).annotation(AnnotationKind::Primary.span(span)),
            ),
            None => group.element(annotate_snippets::Origin::path(&source.name).line(place.line())),
        };
    }
    if !problem.fix.is_empty() {
        group = group.element(Level::HELP.no_name().message(printable(&problem.fix)));
    }
    let renderer = if console::colors_enabled_stderr() { Renderer::styled() } else { Renderer::plain() };
    let text = renderer.term_width(console::Term::stderr().size().1.into()).render(&[group]);
    // The renderer disarms only ASCII's controls.
    text.replace(|it: char| it.is_control() && !it.is_ascii(), "\u{fffd}") + "\n\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::Source;

    #[test]
    fn an_excerpt_holds_nothing_that_a_terminal_would_obey() {
        let source = Source { name: "p.yaml".into(), text: "a\u{9b}2J\x07".into(), quotable: true };
        let problem = Problem::new("\u{9b}2J", "").at(&Place { source: source.into(), span: 0..1 });
        let text = render(None, &Findings { problems: vec![problem], notices: Vec::new() }, true);
        assert!(text.matches("2J").count() == 2 && !text.contains(['\u{9b}', '\x07']), "{text:?}");
    }
}
