//! A brand in a scratch folder, with a channel of every type. Nothing is ever sent.

use std::path::PathBuf;

use publicar::channel::{PLATFORMS, SettingKind};
use publicar::piece::Catalog;
use publicar::plan::{Brand, Review};
use publicar::problem::{Findings, Problem};
use publicar::report::preview::Preview;
use publicar::report::{html, problems};
use publicar::send::{Again, Orders, Past, PieceOutcome, Timing, judge};
use serde_json::{Map, json};

pub struct Project {
    folder: tempfile::TempDir,
    pub brand: Brand,
    /// It has the one piece `p`.
    pub catalog: Catalog,
}

thread_local! {
    pub static PROJECT: Project = Project::new();
}

impl Project {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let channel = |name: &str, settings: &[publicar::channel::Setting]| {
            let value = |it: &publicar::channel::Setting| match it.kind {
                SettingKind::Secret => json!("${SIN_DEFINIR}"),
                _ => json!(it.example),
            };
            let wanted = settings.iter().filter(|it| it.required || name == "discord" && it.key != "url");
            (name.to_owned(), wanted.map(|it| (it.key.to_owned(), value(it))).collect())
        };
        let channels: Map<_, _> =
            PLATFORMS.iter().map(|it| channel(it.profile().name, it.profile().settings)).collect();
        let config = json!({"marca": "estudio", "zona": "Europe/Madrid", "piezas": ".", "canales": channels});
        let path = |name| folder.path().join(name);
        std::fs::write(path("publicar.yaml"), serde_yaml::to_string(&config).unwrap()).unwrap();
        std::fs::write(path("p.yaml"), "").unwrap();
        image::RgbImage::new(8, 8).save(path("a.png")).unwrap();
        let brand = Brand::new(publicar::config::load(&path("publicar.yaml")).unwrap()).unwrap();
        Self { catalog: Catalog::scan(&brand.config).unwrap(), brand, folder }
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }

    /// Reads `piece` as `p`, and words its problems.
    pub fn review(&self, piece: impl AsRef<[u8]>) -> Review {
        self.write("p.yaml", piece);
        let review = Review::read(&self.catalog.entries()[0], &self.brand);
        show(&review.findings.problems);
        show(&review.findings.notices);
        review
    }

    /// The page of `--previa --html`.
    pub fn page(&self, review: &Review) -> String {
        let (past, orders) =
            (Past::default(), Orders { channels: Vec::new(), again: Again::No, timing: Timing::Named });
        let ruling = judge(review, &past, &orders, &self.brand, jiff::Timestamp::UNIX_EPOCH);
        let outcome = PieceOutcome::judged(review, &past, &ruling);
        html::preview(&self.brand, &[Preview::new(review, &ruling, &outcome)]).unwrap()
    }
}

/// Both wordings of some problems, in neither of which a file may command the terminal.
pub fn show(problems: &[Problem]) -> String {
    let found = Findings { problems: problems.iter().take(5).cloned().collect(), notices: Vec::new() };
    let text = [false, true].map(|is_terminal| problems::render(None, &found, is_terminal)).concat();
    assert!(console::colors_enabled_stderr() || !text.contains(['\x1b', '\u{9b}']), "{text:?}");
    text
}
