//! Pieces as people type and save them.

use unicode_normalization::UnicodeNormalization;

use super::{Brand, assert_refused, lines};
use crate::piece::{Audience, Format, Piece, keys};

const CLEAN: &str = "# Campaña\nestado: aprobada\nversion: 3\nprogramada: 2027-03-25 09:00\ntexto: |\n  ¡Llega el otoño! \
                     «AQUÍ» a 9 €\n  #Otoño\ncards:\n  - fotos/otoño.png\nvariantes:\n  instagram:\n  boletín:\n";

fn meaning(piece: &Piece) -> String {
    let variants = piece.variants.iter().map(|variant| {
        let content = &variant.content;
        let cards: Vec<_> = content.cards.iter().map(|card| &card.file).collect();
        (&variant.channel, &content.text.as_ref().unwrap().value, content.scheduled.as_ref().unwrap().value, cards)
    });
    format!("{} {} {:?}", piece.approved.value, piece.version.as_ref().unwrap().value, variants.collect::<Vec<_>>())
}

#[test]
fn every_way_of_saving_reads_the_same() {
    let brand = Brand::new();
    let clean = brand.valid(CLEAN);
    assert_eq!(clean.variants[1].content.text.as_ref().unwrap().value, "¡Llega el otoño! «AQUÍ» a 9 €\n#Otoño");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{CLEAN}").encode_utf16().flat_map(bytes).collect();
    let saved: [Vec<u8>; 7] = [
        format!("\u{feff}{CLEAN}").into(),
        CLEAN.replace('\n', "\r\n").into(),
        CLEAN.replace('\n', "\r").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        encoding_rs::WINDOWS_1252.encode(CLEAN).0.into(),
        CLEAN.nfd().collect::<String>().into(),
    ];
    for file in saved {
        assert_eq!(meaning(&brand.valid(file)), meaning(&clean));
    }
}

#[test]
fn every_way_of_typing_reads_the_same() {
    let brand = Brand::new();
    let clean = meaning(&brand.valid(CLEAN));
    for (from, to) in [
        ("aprobada", "Aprobada"),
        ("aprobada", "aprobado  # lo vio Ana"),
        ("estado", "ESTADO"),
        ("instagram:", "Instagram:"),
        ("boletín:", "Boletin: {}"),
        ("version: 3", "versión: \"3\""),
        ("version: 3", "version: v3"),
        ("version: 3", "version: 03"),
        ("2027-03-25", "25/03/2027"),
        ("\n  - fotos/otoño.png", " fotos\\otoño.png"),
        ("- fotos/otoño.png", "- archivo: ./Fotos/OTOÑO.PNG"),
        ("# Campaña", "#Campaña\n---"),
        ("cards:", "#enlace: https://example.com\n########\ncards:"),
        ("boletín:\n", "boletín:\n---\n"),
        ("instagram:\n  boletín:", "instagram: &a { idioma: es }\n  boletín:\n    <<: *a"),
    ] {
        assert_eq!(meaning(&brand.valid(CLEAN.replace(from, to))), clean, "{to}");
    }
}

#[test]
fn a_file_that_would_be_misread_is_refused() {
    let brand = Brand::new();
    let without_bom: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mixed = [CLEAN.as_bytes(), b"# a\xf1o"].concat();
    for (file, cause) in [
        (&without_bom[..], "UTF-16 sin BOM"),
        (&mixed, "mezcla dos codificaciones"),
        (&encoding_rs::MACINTOSH.encode("texto: Mañana más").0, "antigua de Mac"),
        (&encoding_rs::MACINTOSH.encode("texto: Hola, José").0, "antigua de Mac"),
        (&encoding_rs::MACINTOSH.encode("texto: Ven aquí, Raúl").0, "antigua de Mac"),
        (b"texto: Ya est\xa0 bien", "MS-DOS"),
        (b"texto: \xb5ngel", "MS-DOS"),
        (b"", "está vacío"),
        (b"# nada\n\n", "está vacío"),
        (b"texto:Hola", "falta un espacio"),
        (b"- Hola", "no tiene claves"),
        (b"texto: Hola", "no tiene variantes"),
        (b"variantes: {}", "no tiene variantes"),
        (b"variantes:\n  - x\n", "sin guiones"),
        (b"variantes:\n  instagran:\n", "¿Querías decir «instagram»?"),
        (b"variantes:\n  x:\n  texto: Hola\n", "más sangría"),
        (b"variantes:\n  x:\n  X:\n", "dos veces"),
        (b"varaintes:\n  x:\n", "¿Querías decir «variantes»?"),
    ] {
        let said = lines(&brand.read(file).1);
        assert!(said.contains(cause), "{cause}: {said}");
    }
}

#[test]
fn what_yaml_would_drop_or_choke_on_is_refused_with_its_line_and_cause() {
    let brand = Brand::new();
    let rows = [
        ("texto: Oferta #rebajas", 1, "se perdería «#rebajas»"),
        ("texto: \"Oferta\" #rebajas", 1, "«#rebajas»"),
        ("texto: #rebajas", 1, "«#rebajas»"),
        ("texto: Oferta\n  #rebajas #otoño", 2, "«#rebajas #otoño»"),
        ("texto: |\n  Oferta\n#rebajas", 3, "«#rebajas»"),
        ("texto: Oferta #rebajas\n  de otoño", 1, "#"),
        ("texto: Calle 5 # 23-45", 1, "«# 23-45»"),
        ("hilo:\n  - #uno", 2, "#uno"),
        ("texto: !Oferta hoy", 1, "«!Oferta»"),
        ("texto: ! hoy", 1, "«!»"),
        ("texto: !Atención hoy", 1, "«!»"),
        ("texto: &más cosas", 1, "«&más»"),
        ("texto: *Oferta* hoy", 1, "«*»"),
        ("texto: @ana hola", 1, "«@»"),
        ("texto: [Oferta] hoy", 1, "«[»"),
        ("hilo: [Desde 9,99 €, Ven ya]", 1, "«9,99»"),
        ("texto: [Oferta]", 1, "una lista"),
        ("asunto: {{nombre}}", 1, "«{»"),
        ("asunto: {{nombre}}, mira", 1, "«{»"),
        ("texto: Atención: hoy", 1, "lleva «:»"),
        ("texto: Mira esto:", 1, "lleva «:»"),
        ("hilo:\n  - Paso 1: respira", 2, "lleva «:»"),
        ("texto:\n  Atención: hoy", 2, "lleva «: »"),
        ("texto: “Atención: hoy”", 1, "tipográficas"),
        ("texto: “Hoy”", 1, "tipográficas"),
        ("texto: \"Hoy\" abrimos", 1, "después de cerrar"),
        ("texto: \"Hoy", 1, "sin cerrar"),
        ("hilo: [uno, dos", 1, "sin cerrar"),
        ("texto: | Hoy", 1, "misma línea"),
        ("texto: |\nHoy abrimos", 2, "sangría"),
        ("texto: Hoy\nabrimos", 2, "sangría"),
        ("texto: Hoy\n enlace: https://example.com", 2, "sangría"),
        ("texto:Hoy", 1, "falta un espacio"),
        ("version: 1\ntexto:Hoy", 2, "falta un espacio"),
        ("texto:\u{a0}Hoy", 1, "no separación"),
        ("utm:\n\u{a0}\u{a0}id: a", 2, "no separación"),
        ("utm:\n\tid: a", 2, "tabulador"),
        ("cards: \"fotos\\otoño.png\"", 1, "«\\»"),
        ("texto: \"a\\0b\"", 1, "U+0000"),
        ("texto: a\u{b}b", 1, "U+000B"),
        ("texto: a\nTexto: b", 2, "dos veces"),
        ("```yaml\ntexto: a\n```", 1, "marcas «```»"),
        ("texto: a\n---", 3, "segundo documento"),
        ("<<<<<<< HEAD\ntexto: a\n=======\ntexto: b\n>>>>>>> rama", 1, "conflicto de git"),
        ("estado: lista", 1, "«borrador» o «aprobada»"),
        ("version: la 3", 1, "no es una versión"),
        ("enlace: www.example.com", 1, "https://"),
        ("enlace: javascript:alert(1)", 1, "https://"),
        ("idioma: español", 1, "código de idioma"),
        ("formato: reels", 1, "«reel»"),
        ("utm: { campaing: a }", 1, "«campaign»"),
        ("hilo: [uno, '']", 1, "elemento vacío"),
        ("cards:\n  - fotos/otoño.png\n  - alt: Abrigos", 3, "falta «archivo»"),
    ];
    assert_refused(&rows, |fields| brand.refusal(fields));
}

#[test]
fn a_text_stays_as_it_was_written() {
    let brand = Brand::new();
    let texts = ["2027", "no", "1.10", "+34 600", "C# y F#", "${HOME}", "“Sí” o “no”", "«Cita»", "a\u{2028}b", "9:00"];
    for text in texts {
        assert_eq!(brand.content(&format!("texto: {text}")).text.unwrap().value, text);
    }
    assert_eq!(brand.content("texto: \"“Cita” #uno\" # nota").text.unwrap().value, "“Cita” #uno");
    for (typed, version) in [("1.10", "1.10"), ("0", "0"), ("0.5", "0.5"), ("V007", "7"), ("Verano", "verano")] {
        assert_eq!(brand.valid(format!("version: {typed}\nvariantes: {{ x: }}")).version.unwrap().value, version);
    }
}

#[test]
fn a_variant_replaces_or_clears_what_it_inherits() {
    let piece = Brand::new().valid(
        "texto: Hola\ncards: fotos/otoño.png\nformato: reel\nutm: { campaign: a, medium: b }\nvariantes:\n  x:\n    \
         texto:\n    cards: []\n    formato: Publicación\n    utm: { id: c }\n  instagram:\n",
    );
    let [own, inherited] = [0, 1].map(|at| &piece.variants[at].content);
    assert!(own.text.is_none() && own.cards.is_empty() && own.format.is_none() && !piece.approved.value);
    assert_eq!(own.utm.as_ref().unwrap().value, [("id", "c".to_owned())]);
    assert_eq!(inherited.utm.as_ref().unwrap().value, [("medium", "b".to_owned()), ("campaign", "a".to_owned())]);
    assert_eq!((inherited.cards.len(), inherited.format.as_ref().unwrap().value), (1, Format::Reel));
}

#[test]
fn every_declared_key_is_read() {
    let brand = Brand::new();
    for key in keys::CONTENT {
        assert_eq!(brand.refusal(&format!("{}:", key.name)), "");
    }
    let content = brand.content(
        "idioma: ES_mx\netiquetas: una\nhilo:\n  - Dos\n  - { texto: Tres, cards: fotos/otoño.png }\n\
         tarjeta: { título: T, imagen: { archivo: fotos/otoño.png, alt: A, ajuste: Rellenar } }",
    );
    assert_eq!((content.language.unwrap().value.as_str(), content.tags[0].value.as_str()), ("es-MX", "una"));
    let parts: Vec<_> = content.thread.iter().map(|part| (part.text.as_str(), part.cards.len())).collect();
    assert_eq!(parts, [("Dos", 0), ("Tres", 1)]);
    let image = content.link_card.unwrap().value.image.unwrap();
    assert_eq!((image.alt.as_deref(), image.fit), (Some("A"), Some(crate::media::Fit::Pad)));
}

#[test]
fn recipients_are_addresses_or_a_file() {
    let brand = Brand::new();
    let list = brand.write("listas/clientes.csv", "email");
    let read = |typed: &str| match brand.content(&format!("para: {typed}")).audience.unwrap().value {
        Audience::Addresses(addresses) => addresses.into_iter().map(|it| it.value).collect::<Vec<_>>().join("|"),
        Audience::File(file) => file.display().to_string(),
    };
    assert_eq!(read("a@example.com"), "a@example.com");
    assert_eq!(read("a@example.com; b@example.com"), read("[a@example.com, b@example.com]"));
    assert_eq!(read("Pérez, Ana <a@example.com>"), "Pérez, Ana <a@example.com>");
    assert_eq!(read("[../listas/Clientes.CSV]"), list.display().to_string());
}

#[test]
fn all_problems_come_at_once_each_with_its_channel() {
    let file = "enlace: mal\nvariantes:\n  x:\n    texto: Hola #uno\n  instagram:\n    cards: no.png\n    txeto: a\n";
    let (piece, problems) = Brand::new().read(file);
    let found: Vec<_> = problems.iter().map(|it| (it.place.as_ref().unwrap().line(), it.channel.as_deref())).collect();
    assert_eq!(found, [(1, None), (4, Some("x")), (6, Some("instagram")), (7, Some("instagram"))]);
    assert_eq!(piece.unwrap().variants.len(), 2);
}
