//! YAML into a tree that remembers where everything was written.
//!
//! Every scalar stays text, so `no`, `03` and `1.10` mean what they say. Whatever YAML would drop
//! in silence (a hashtag, `!word`, `&word`, a repeated key) is a problem.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle};

use super::syntax::{self, QUOTE_IT};
use crate::problem::{Place, Problem, Source};
use crate::text::fold;

pub const MAX_BYTES: u64 = 1_000_000;
pub const MAX_DEPTH: usize = 16;
/// Keys and values, counting each alias as all that it stands for.
pub const MAX_NODES: usize = 50_000;
/// Bytes of text, counted in the same way.
pub const MAX_TEXT: usize = 4_000_000;
/// More would bury the first, which is usually the cause of the rest.
pub const MAX_PROBLEMS: usize = 100;

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Range<usize>,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Nothing, `~` or `null`.
    Empty,
    Text(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[Pair]>),
}

#[derive(Clone, Debug)]
pub struct Pair {
    pub key: Rc<str>,
    /// `key` in lower case and without accents. No two pairs of a map share it.
    pub folded: Rc<str>,
    pub key_span: Range<usize>,
    pub value: Node,
}

/// Nodes are equal when they say the same, wherever they say it.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind
    }
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && self.value == other.value
    }
}

/// The tree of `source`, if its syntax allows one. What is wrong goes to `problems`.
pub fn parse(source: &Arc<Source>, problems: &mut Vec<Problem>) -> Option<Node> {
    let mut builder = Builder {
        source,
        problems,
        open: Vec::new(),
        anchors: BTreeMap::new(),
        unused: BTreeMap::new(),
        size: Size::default(),
        root: None,
    };
    match builder.build() {
        Ok(root) => Some(root),
        Err(problem) => {
            problems.push(problem);
            None
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    text: usize,
}

/// A list or a map whose end has not been seen.
struct Open {
    start: usize,
    flow: bool,
    anchor: usize,
    size_before: Size,
    children: Vec<Node>,
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    problems: &'a mut Vec<Problem>,
    open: Vec<Open>,
    anchors: BTreeMap<usize, (Node, Size)>,
    unused: BTreeMap<usize, Range<usize>>,
    size: Size,
    root: Option<Node>,
}

fn range(span: &Span) -> Range<usize> {
    span.byte_range().unwrap_or_default()
}

impl Builder<'_> {
    fn build(&mut self) -> Result<Node, Problem> {
        let source = self.source;
        let options = granit_parser::options! { emit_anchor_events: true };
        for next in Parser::new_from_str_with_options(&source.text, options) {
            let (event, span) = next.map_err(|error| syntax::explain(source, &error))?;
            if event.tag().is_some_and(|tag| !tag.is_yaml_core_schema_tag("str")) {
                self.lost(range(&span.tag_span().unwrap_or(span)), '!');
            }
            self.event(event, range(&span))?;
        }
        for span in std::mem::take(&mut self.unused).into_values() {
            self.lost(span, '&');
        }
        Ok(self.root.take().unwrap_or(Node { span: 0..0, kind: Kind::Empty }))
    }

    fn event(&mut self, event: Event, span: Range<usize>) -> Result<(), Problem> {
        match event {
            Event::Scalar { value, style, anchor_id, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                if plain && syntax::is_in_curly_quotes(&value) {
                    self.report(syntax::curly_quotes(), span.clone());
                }
                if let Some(problem) = syntax::split_number(self.source, &span).filter(|_| plain) {
                    self.report(problem, span.clone());
                }
                let size = Size { nodes: 1, text: value.len() };
                self.grow(size, &span)?;
                let empty = plain && matches!(&*value, "" | "~" | "null");
                let kind = if empty { Kind::Empty } else { Kind::Text(value.as_ref().into()) };
                self.add(Node { span, kind }, anchor_id, size)
            }
            Event::SequenceStart { style, anchor_id, .. } | Event::MappingStart { style, anchor_id, .. } => {
                if self.open.len() == MAX_DEPTH {
                    return Err(syntax::too_deep().at(&self.place(span)));
                }
                let (flow, size_before) = (style == StructureStyle::Flow, self.size);
                self.open.push(Open { start: span.start, flow, anchor: anchor_id, size_before, children: Vec::new() });
                self.grow(Size { nodes: 1, text: 0 }, &span)
            }
            Event::SequenceEnd { .. } => self.close(span, |_, children| Ok(Kind::List(children.into()))),
            Event::MappingEnd { .. } => self.close(span, Self::map),
            Event::Alias { anchor_id, .. } => {
                self.unused.remove(&anchor_id);
                let Some((node, size)) = self.anchors.get(&anchor_id).cloned() else {
                    return Err(Problem::new("este alias se contiene a sí mismo", "Quítalo.").at(&self.place(span)));
                };
                self.grow(size, &span)?;
                self.add(Node { span, kind: node.kind }, 0, size)
            }
            Event::Anchor { anchor_id, .. } => {
                self.unused.insert(anchor_id, span);
                Ok(())
            }
            Event::Comment { .. } => {
                let started = self.size.nodes > 0;
                if started && self.problems.len() < MAX_PROBLEMS && syntax::is_lost_text(self.source, &span) {
                    self.lost(span, '#');
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn grow(&mut self, by: Size, span: &Range<usize>) -> Result<(), Problem> {
        self.size = Size { nodes: self.size.nodes + by.nodes, text: self.size.text + by.text };
        if self.size.nodes <= MAX_NODES && self.size.text <= MAX_TEXT {
            return Ok(());
        }
        let message = format!(
            "el archivo pasa del máximo de {MAX_NODES} elementos o {} MB de texto, contando los alias",
            MAX_TEXT / 1_000_000
        );
        Err(Problem::new(message, "Usa menos alias, y pon las listas largas de direcciones en un CSV.")
            .at(&self.place(span.clone())))
    }

    fn close(
        &mut self,
        span: Range<usize>,
        build: impl FnOnce(&mut Self, Vec<Node>) -> Result<Kind, Problem>,
    ) -> Result<(), Problem> {
        let Some(Open { start, flow, anchor, size_before, children }) = self.open.pop() else { return Ok(()) };
        // A block's end event sits at the next key, after any comments in between.
        let end = children.last().filter(|_| !flow).map_or(span.end, |last| last.span.end);
        let size = Size { nodes: self.size.nodes - size_before.nodes, text: self.size.text - size_before.text };
        let kind = build(self, children)?;
        self.add(Node { span: start..end.max(start), kind }, anchor, size)
    }

    fn add(&mut self, node: Node, anchor: usize, size: Size) -> Result<(), Problem> {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.kind == Kind::Empty => {}
            None if self.root.is_none() => self.root = Some(node),
            None => {
                let fix = "Quita la línea «---» o «...» anterior, o pasa el resto a otro archivo.";
                let place = self.place(node.span.start..node.span.start);
                return Err(Problem::new("aquí empieza un segundo documento YAML", fix).at(&place));
            }
        }
        Ok(())
    }

    fn map(&mut self, children: Vec<Node>) -> Result<Kind, Problem> {
        let (mut pairs, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let name = match key.kind {
                Kind::Text(name) => name,
                Kind::Empty => "".into(),
                _ => return Err(syntax::special_start('{').at(&self.place(key.span))),
            };
            if name.starts_with('\u{a0}') {
                return Err(syntax::hard_space().at(&self.place(key.span)));
            }
            let folded: Rc<str> = fold(&name).into();
            match value.kind {
                _ if !seen.insert(folded.clone()) => {
                    let message = format!("«{}» aparece dos veces", syntax::short(&name));
                    self.report(Problem::new(message, "Deja solo una de las dos."), key.span);
                }
                Kind::Map(inherited) if &*name == "<<" => merged.extend(inherited.iter().cloned()),
                _ => pairs.push(Pair { key: name, folded, key_span: key.span, value }),
            }
        }
        pairs.extend(merged.into_iter().filter(|pair| !seen.contains(&pair.folded)));
        Ok(Kind::Map(pairs.into()))
    }

    fn lost(&mut self, span: Range<usize>, sign: char) {
        let words = self.source.text.get(span.clone()).filter(|_| self.source.quotable);
        let what = words.map_or(format!("lo que sigue a «{sign}»"), |words| format!("«{}»", syntax::short(words)));
        let (role, fix) = match sign {
            '#' => ("un comentario", format!("{QUOTE_IT} Si es un comentario, empiézalo con «# » y una palabra.")),
            _ => ("una marca suya", QUOTE_IT.to_owned()),
        };
        self.report(Problem::new(format!("se perdería {what}: YAML lo toma por {role}"), fix), span);
    }

    fn report(&mut self, problem: Problem, span: Range<usize>) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(problem.at(&self.place(span)));
        }
    }

    fn place(&self, span: Range<usize>) -> Place {
        Place { source: self.source.clone(), span }
    }
}
