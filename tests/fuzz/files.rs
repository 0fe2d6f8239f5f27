//! The files that users give us.

use std::io::{Cursor, Write};

use publicar::desk::import::{Calendar, Dates};
use publicar::mail::{Personal, parse_address};
use publicar::media::{Data, Fit, ImageLimits, Kind, Limits, Request, VideoLimits, prepare};
use publicar::piece::{Seal, seal};
use publicar::plan::Brand;
use publicar::problem::Source;
use publicar::source::Reader;

use crate::project::{PROJECT, Project, show};

/// Approving a piece changes none of what it sends, and none of its text becomes a script.
pub fn piece(input: &[u8]) -> bool {
    PROJECT.with(|project| {
        let review = project.review(input);
        if review.plan().is_none() {
            return false;
        }
        assert!(!project.page(&review).contains("<script"));
        let stamp = Seal { by: "marta".into(), at: "2027-03-01T09:00:00Z".into(), digest: review.seal() };
        if let Ok(sealed) = seal::write(&project.catalog.entries()[0].path, &stamp) {
            let sealed = project.review(sealed);
            assert!(sealed.plan().is_some() && sealed.unapproved(true).is_none(), "{:?}", sealed.findings);
        }
        true
    })
}

/// The config, a form feed, and its `.env`.
pub fn config(input: &[u8]) -> bool {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    let path = |name| FOLDER.with(|folder| folder.path().join(name));
    let mut halves = input.splitn(2, |&byte| byte == b'\x0c');
    for name in ["publicar.yaml", ".env"] {
        std::fs::write(path(name), halves.next().unwrap_or_default()).unwrap();
    }
    publicar::config::load(&path("publicar.yaml")).and_then(Brand::new).inspect_err(|it| _ = show(it)).is_ok()
}

/// Nobody is on a list twice, and no cell becomes a header or markup.
pub fn list(input: &[u8]) -> bool {
    PROJECT.with(|project| {
        project.write("a.csv", input);
        mail(project, "para: a.csv", |html| assert!(!html.contains("<script"), "{html}"))
    })
}

pub fn template(input: &[u8]) -> bool {
    PROJECT.with(|project| {
        project.write("a.html", input);
        project.write("b.csv", "email,nombre\nana@example.com,Ana");
        mail(project, "para: b.csv, plantilla: a.html, cards: [a.png], enlace: 'https://example.com'", |_| ())
    })
}

fn mail(project: &Project, fields: &str, check: fn(&str)) -> bool {
    let review = project
        .review(format!("asunto: Hola {{{{nombre}}}}\ntexto: Hola {{{{nombre}}}}\nvariantes: {{smtp: {{{fields}}}}}"));
    let Some(plan) = review.plan() else { return false };
    let mailing = plan.deliveries[0].post.mailing.as_ref().unwrap();
    let mut seen = std::collections::HashSet::new();
    for person in &mailing.recipients.as_ref().unwrap().people {
        assert!(seen.insert(person.identity()), "{person:?}");
        assert_eq!(parse_address(&person.address).as_ref(), Some(&person.address));
        let letter = mailing.letter.render(&Personal { recipient: Some(person), ..Personal::default() });
        assert!(!letter.subject.contains(['\r', '\n']), "{:?}", letter.subject);
        check(&letter.html);
    }
    true
}

/// Every row becomes YAML that can be read, and that is a draft.
pub fn calendar(input: &[u8]) -> bool {
    import("a.csv", input)
}

/// A sheet, its styles and its shared strings, parted by form feeds. A checksum would stop any
/// change to a zip at its door.
pub fn workbook(input: &[u8]) -> bool {
    const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let relation = |kind, target| {
        format!(r#"<Relationships><Relationship Id="r" Type="{RELATION}/{kind}" Target="{target}"/></Relationships>"#)
    };
    let sheets = r#"<sheets><sheet name="a" sheetId="1" r:id="r"/></sheets>"#;
    let frame = [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/1.xml")),
        ("xl/workbook.xml", format!(r#"<workbook xmlns:r="{RELATION}">{sheets}</workbook>"#)),
    ];
    let names = ["xl/worksheets/1.xml", "xl/styles.xml", "xl/sharedStrings.xml"];
    let parts = names.into_iter().zip(input.split(|&byte| byte == b'\x0c'));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in parts.chain(frame.iter().map(|(name, xml)| (*name, xml.as_bytes()))) {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(name, stored).unwrap();
        zip.write_all(xml).unwrap();
    }
    import("a.xlsx", zip.finish().unwrap().get_ref())
}

fn import(name: &str, bytes: &[u8]) -> bool {
    PROJECT.with(|project| {
        let config = &project.brand.config;
        let dates = Dates { order: None, time: Some("09:00") };
        let calendar = Calendar::open(&project.write(name, bytes), None, config);
        let import = calendar.and_then(|it| it.import(&project.catalog, dates)).inspect_err(|it| _ = show(it));
        for draft in import.iter().flat_map(|it| &it.drafts) {
            assert_eq!(draft.path.parent(), Some(&*config.pieces));
            let (reader, tree) = Reader::new(Source { text: draft.text.clone(), ..Source::default() });
            assert!(tree.is_some() && reader.problems.is_empty(), "{}{}", draft.text, show(&reader.problems));
            let (piece, _) = publicar::piece::read_draft(&draft.id, &draft.path, draft.text.clone(), config);
            assert!(piece.is_none_or(|it| !it.approved.value), "{}", draft.text);
        }
        import.is_ok()
    })
}

/// What comes out is within its limits, and an image that went through us goes through again.
pub fn media(input: &[u8]) -> bool {
    let any = Limits { image: Some(ImageLimits::ANY), video: Some(VideoLimits::ANY), document: Some(u64::MAX) };
    let narrow =
        ImageLimits { kinds: &[Kind::Jpeg], width: 16, ratio: (0.8, 1.91), animation: None, ..ImageLimits::ANY };
    PROJECT.with(|project| {
        let ask = |bytes: &[u8], fit, limits| {
            prepare(&[Request { file: &project.write("a.bin", bytes), fit, limits }]).remove(0)
        };
        let Ok(media) = ask(input, None, any) else { return false };
        let Data::Memory(clean) = &media.data else { return true };
        let again = ask(clean, None, any).expect("we refuse what we wrote");
        assert_eq!((again.width, again.height), (media.width, media.height));
        // Decoding more would only be slow.
        if u64::from(media.width) * u64::from(media.height) < 100_000 {
            for fit in [Fit::Crop, Fit::Pad] {
                let fitted = ask(input, Some(fit), Limits { image: Some(narrow), ..any });
                assert!(fitted.ok().is_none_or(|it| it.kind == Kind::Jpeg && (1..=16).contains(&it.width)));
            }
        }
        true
    })
}
