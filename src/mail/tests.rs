//! Lists and letters through the module's public calls.

use std::path::PathBuf;

use super::*;
use crate::piece::Audience;
use crate::problem::{Findings, Located, Place, Problem};

fn file(folder: &tempfile::TempDir, name: &str, contents: impl AsRef<[u8]>) -> Located<PathBuf> {
    let value = folder.path().join(name);
    std::fs::write(&value, contents).unwrap();
    Located { value, place: Place::default() }
}

fn read(csv: impl AsRef<[u8]>, suppression: Option<&str>) -> (Recipients, Findings) {
    let (folder, mut found) = (tempfile::tempdir().unwrap(), Findings::default());
    let audience = Located { value: Audience::File(file(&folder, "lista.csv", csv).value), place: Place::default() };
    let suppression = suppression.map(|it| file(&folder, "bajas.csv", it));
    (read_list(&audience, suppression.as_ref(), &mut found), found)
}

fn addresses(list: &Recipients) -> Vec<&str> {
    list.people.iter().map(|it| it.address.as_str()).collect()
}

fn messages(problems: &[Problem]) -> Vec<&str> {
    problems.iter().map(|it| it.message.as_str()).collect()
}

#[test]
fn a_list_reads_the_same_however_it_was_exported() {
    let notepad: Vec<u8> =
        "\u{feff}Nombre\temail\r\nJosé\tjose@example.com\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for csv in [
        "nombre,email\nJosé,jose@example.com".as_bytes(),
        b"Clientes de marzo;\r\n;\r\nNOMBRE;Correo electr\xf3nico\r\n\r\nJos\xe9 ; jose@example.com \r\n;\r\n",
        "\u{feff}sep=;\nE-mail;Nombre;\nmailto:jose@EXAMPLE.com;Jose\u{301};\n".as_bytes(),
        "\"Email Address\",\"Nombre\"\n\"José <jose@example.com>\",\"José\"\n".as_bytes(),
        &notepad,
    ] {
        let (list, found) = read(csv, None);
        assert!(found.problems.is_empty() && found.notices.is_empty(), "{found:?}");
        assert_eq!((addresses(&list), list.people[0].values.get(0)), (vec!["jose@example.com"], "José"));
        assert_eq!(list.columns, ["nombre"]);
    }
}

#[test]
fn windows_signs_are_not_taken_for_another_encodings_letters() {
    let (list, found) = read(b"email;nombre\r\nana@example.com\xa0;O\x92Brien\r\n", None);
    assert_eq!(list.people.first().map(|it| it.values.get(0)), Some("O’Brien"), "{found:?}");
}

#[test]
fn repeated_and_suppressed_addresses_get_nothing() {
    let csv = "email,nombre\nana@example.com,Ana\nANA@example.com,Otra\nluis@example.com,Luis\n,Sin correo";
    let (list, found) = read(csv, Some("Luis@Example.com\neva@example.com\n"));
    assert_eq!((addresses(&list), list.people[0].values.get(0)), (vec!["ana@example.com"], "Ana"));
    assert_eq!(
        messages(&found.notices),
        [
            "en «lista.csv», hay 1 fila sin dirección, desde la fila 5",
            "«para» tiene 1 dirección repetida",
            "1 dirección de «para» está en la lista de bajas"
        ]
    );
    assert!(found.problems.is_empty());
}

#[test]
fn a_suppression_list_with_nothing_at_all_may_be_a_failed_export() {
    let notices = ["", "\u{feff}\n", "email\n"].map(|csv| read("ana@example.com", Some(csv)).1.notices.len());
    assert_eq!(notices, [1, 1, 0]);
}

#[test]
fn a_mail_is_measured_with_its_styles_inlined() {
    let template =
        format!("<style>p {{ font-family: {} }}</style>{{{{ contenido }}}}{{{{ baja }}}}", "a".repeat(9_000));
    let long: &str = "a\n\n".repeat(300).leak();
    let found = compose(ANA, Some(&template), |draft| draft.markdown = long).2;
    assert!(matches!(messages(&found.problems)[..], [only] if only.contains("ocupa más de 2 MB")), "{found:?}");
    let found = compose(ANA, None, |draft| draft.markdown = "a\n\n".repeat(10_001).leak()).2;
    assert!(matches!(messages(&found.problems)[..], [only] if only.contains("10000 párrafos")), "{found:?}");
}

#[test]
fn a_list_that_cannot_be_trusted_is_refused_with_the_cause() {
    for (csv, suppression, cause) in [
        ("nombre,teléfono\nAna,600", None, "no hay una columna de direcciones"),
        ("email\n\nana@example.com\nluis@example", None, "fila 4: «luis@example» no es una dirección"),
        ("email,nombre\n,ana@example.com", None, "la fila 2 tiene la dirección en otra columna"),
        ("email,EMAIL\nana@example.com,luis@example.com", None, "hay dos columnas «email»"),
        ("email\n", None, "no queda nadie"),
        (
            "luis@example.com\nEmail\nana@example.com",
            None,
            "la fila 1 tiene una dirección, pero está sobre los títulos",
        ),
        ("ana@example.com", Some("ana@example.com\nEmail\neva@example.com"), "en «bajas.csv», la fila 1"),
        ("ana@example.com", Some("email,correo\neva@example.com,ana@example.com y@example.com"), "no es una dirección"),
        ("ana@example.com", Some("email\n'ana@example.com"), "no queda nadie"),
        ("ana@example.com", Some("email,correo\neva@example.com,ana@example.com"), "no queda nadie"),
        ("ana@example.com", Some("correo\nana@example.com"), "no queda nadie"),
        ("ana@example.com", Some("email\nana@example.com luis@example.com"), "en «bajas.csv», fila 2"),
    ] {
        let problems = read(csv, suppression).1.problems;
        assert!(matches!(messages(&problems)[..], [only] if only.contains(cause)), "{csv}: {problems:?}");
    }
    let problems = read(format!("email\n{}", "nadie\n".repeat(1_000)), None).1.problems;
    assert_eq!(messages(&problems)[20..], ["en «lista.csv», hay 980 direcciones más con errores"]);
}

#[test]
fn a_workbook_gets_told_how_to_become_a_list() {
    let (folder, mut found) = (tempfile::tempdir().unwrap(), Findings::default());
    let workbook = file(&folder, "clientes.XLSX", b"PK\x03\x04\0\0");
    read_list(&Located { value: Audience::File(workbook.value), place: workbook.place }, None, &mut found);
    assert!(matches!(&found.problems[..], [only] if only.fix.contains("CSV UTF-8")), "{found:?}");
}

/// A letter for the one person in `csv`, with `change` made to a plain draft.
fn compose(csv: &str, template: Option<&str>, change: impl FnOnce(&mut Draft<'_>)) -> (Letter, Recipients, Findings) {
    let (folder, list, mut found) = (tempfile::tempdir().unwrap(), read(csv, None).0, Findings::default());
    let (template, place) = (template.map(|it| file(&folder, "plantilla.html", it)), Place::default());
    let mut draft = Draft {
        brand: "estudio",
        subject: "Otoño",
        preheader: None,
        markdown: "Hola",
        link: None,
        button: None,
        language: None,
        template: template.as_ref(),
        pictures: Vec::new(),
        list: Some(&list),
        place: &place,
    };
    change(&mut draft);
    let letter = Letter::compose(draft, &mut found);
    letter.check_values(&list, &place, &mut found);
    (letter, list, found)
}

const ANA: &str = "email,nombre\nana@example.com,Ana";

fn picture() -> Picture {
    Picture { alt: Some("Un \"abrigo\"".into()), width: 1072, height: 536 }
}

#[test]
fn a_value_is_escaped_for_each_place_where_it_lands() {
    let csv = "email,Nombre de pila,web,apodo\na+b@example.com,\"<b>*A&\"\"B*\nBcc: x\",https://example.com/?a=1&b=2,";
    let (letter, list, found) = compose(csv, None, |draft| {
        draft.subject = "Para {{ NOMBRE_DE_PILA }}";
        draft.markdown =
            "**{{nombre de pila}}** {{apodo | amiga}} [a](https://example.com/?n={{nombre de pila}}) [b]({{web}})";
        draft.link = Some("https://example.com/%7B%7BCorreo%7D%7D");
    });
    assert!(found.problems.is_empty() && found.notices.is_empty(), "{found:?}");
    let mail = letter.render(&Personal { recipient: list.people.first(), ..Personal::default() });
    let query = "https://example.com/?n=%3Cb%3E%2AA%26%22B%2A%0ABcc%3A%20x";
    assert_eq!(mail.subject, "Para <b>*A&\"B* Bcc: x");
    for part in [
        "<strong>&lt;b&gt;*A&amp;&quot;B*\nBcc: x</strong> amiga",
        &format!("href=\"{query}\""),
        "href=\"https://example.com/?a=1&amp;b=2\"",
        "href=\"https://example.com/a%2Bb%40example.com\"",
    ] {
        assert!(mail.html.contains(part), "{part} in {}", mail.html);
    }
    let links =
        format!("a ({query}) b (https://example.com/?a=1&b=2)\n\nVer más: https://example.com/a%2Bb%40example.com");
    assert_eq!(mail.text, format!("<b>*A&\"B*\nBcc: x amiga {links}\n"));
    assert_eq!(letter.render(&Personal::default()).subject, "Para {{ NOMBRE_DE_PILA }}");
}

#[test]
fn a_value_that_is_no_web_address_never_becomes_a_link() {
    let (letter, list, found) =
        compose("email,web\nana@example.com,javascript:x()", None, |draft| draft.markdown = "[a]({{web}})");
    assert!(messages(&found.problems)[0].contains("no es una dirección web para 1 destinatario, como ana@"));
    let mail = letter.render(&Personal { recipient: list.people.first(), ..Personal::default() });
    assert!(!mail.html.contains("javascript:"));
}

#[test]
fn what_a_mail_cannot_show_is_a_problem() {
    let problem = |change: fn(&mut Draft<'_>)| {
        compose(ANA, None, change).2.problems.iter().map(ToString::to_string).collect::<String>()
    };
    assert_eq!(
        problem(|it| it.markdown = "{{nombe}} {{nombe}}"),
        "la lista no tiene la columna «nombe». ¿Querías decir «nombre»?"
    );
    assert!(problem(|it| (it.subject, it.list) = ("{{email}}", None)).contains("la lista está en la plataforma"));
    assert!(problem(|it| it.markdown = "![foto](foto.png)").starts_with("la imagen «foto.png» no funcionaría"));
    assert!(problem(|it| it.markdown = "[a](javascript:x)").starts_with("el enlace «javascript:x» no funcionaría"));
    assert!(problem(|it| it.button = Some("Comprar")).starts_with("hay «boton» pero no «enlace»"));
}

#[test]
fn a_list_that_cannot_be_read_is_not_also_blamed_for_its_columns() {
    let (_, list, found) = compose("nombre,ciudad\nAna,Lugo", None, |it| it.markdown = "Hola, {{nombre}}");
    assert!(list.is_unread && !messages(&found.problems).concat().contains("no tiene la columna"));
}

#[test]
fn a_platforms_unsubscribe_tag_survives() {
    let (letter, ..) = compose(ANA, None, |draft| draft.language = Some("en-GB"));
    for tag in ["*|UNSUB|*", "{{ unsubscribe }}", "{{{RESEND_UNSUBSCRIBE_URL}}}"] {
        let mail = letter.render(&Personal { unsubscribe: Some(tag), ..Personal::default() });
        assert!(mail.html.contains(&format!("href=\"{tag}\"")) && mail.text.contains(&format!("Unsubscribe: {tag}")));
    }
    assert!(!letter.render(&Personal::default()).html.contains("Unsubscribe"));
}

#[test]
fn a_brands_template_is_filled_and_its_css_inlined() {
    let template = "<html><head><style>.boton td { background-color: red } @media (max-width: 9px) { p { color: blue } }\
        </style></head><body>Para {{Nombre}}{{ cards }}{{ Contenido }}{{ botón }}{% if baja %}{{ baja }}{% endif %}";
    let (letter, list, found) = compose(ANA, Some(template), |draft| {
        (draft.link, draft.pictures) = (Some("https://example.com/?a=1&b=2"), vec![picture()]);
    });
    assert!(found.problems.is_empty(), "{found:?}");
    let images = ["cid:card-1".to_owned()];
    let html = letter.render(&Personal { recipient: list.people.first(), images: &images, unsubscribe: None }).html;
    let card = r#"src="cid:card-1" alt="Un &quot;abrigo&quot;" width="536""#;
    for part in ["Para Ana", card, "height=\"268\"", "<p>Hola</p>", "background-color:red", "@media"] {
        assert!(html.contains(part), "{part} in {html}");
    }
    assert!(!html.contains("#1c1917"));
}

#[test]
fn a_template_that_drops_content_or_could_run_away_is_refused() {
    let (nested, repeated) = ("<div>".repeat(5_000), "{{ cards }}".repeat(18_000));
    for (template, cause) in [
        ("<!-- {{ contenido }} -->", "deja fuera el texto, las cards, el enlace, el enlace de baja"),
        ("{{ contenido }}{{ primera_card }}{{ boton }}{{ baja }}", "deja fuera las cards"),
        ("{% if baja %}{{ contenido }}{% endif %}{{ cards }}{{ boton }}{{ baja }}", "deja fuera el texto"),
        ("\n{% for a in contenido %}{% endfor %}", "la línea 2 de la plantilla usa «{% for"),
        ("{% if bajas %}{% endif %}", "¿Querías decir «baja»?"),
        ("{% if baja %}", "no se entiende"),
        (&nested, "más de 2000 elementos"),
        (&repeated, "ocupa más de 2 MB"),
    ] {
        let (letter, _, found) = compose(ANA, Some(template), |draft| {
            (draft.link, draft.pictures) = (Some("https://example.com"), vec![picture(), picture()]);
        });
        assert!(found.problems[0].to_string().contains(cause), "{cause}: {found:?}");
        assert!(letter.render(&Personal::default()).html.contains("Hola"));
    }
}

#[test]
fn the_deepest_template_allowed_is_inlined() {
    let template = format!("{}{{{{ contenido }}}}{{{{ baja }}}}", "<div>".repeat(2_000));
    assert!(compose(ANA, Some(&template), |_| {}).2.problems.is_empty());
}

#[test]
fn clipping_and_empty_cells_are_notices() {
    let long: &str = "Hola {{nombre}}, un párrafo más.\n\n".repeat(2_000).leak();
    let found = compose("email,nombre\nana@example.com,", None, |draft| draft.markdown = long).2;
    let [clipped, empty] = messages(&found.notices)[..] else { panic!("{found:?}") };
    assert!(clipped.contains("Gmail oculta lo que pasa de 102 kB") && found.problems.is_empty());
    assert_eq!(empty, "«{{nombre}}» queda vacío para 1 destinatario, como ana@example.com");
}

#[test]
fn an_unsubscribe_address_is_ascii_and_names_its_recipient() {
    let address = unsubscribe::address("https://example.com/año?de={{ Email }}", "a+b$1@example.com");
    assert_eq!(address, "https://example.com/a%C3%B1o?de=a%2Bb%241%40example.com");
    for bad in ["http://example.com/{{email}}", "https://example.com/baja", "https://example.com/{{email}}{{id}}"] {
        let mut found = Findings::default();
        unsubscribe::check_pattern(bad, &Place::default(), &mut found);
        assert_eq!(found.problems.len(), 1, "{bad}");
    }
}
