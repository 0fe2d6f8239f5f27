//! `importar`, from a CSV.

use super::{brand, piece};
use crate::support::*;

fn import(csv: impl AsRef<[u8]>, flags: &str) -> (Project, Output) {
    let project = brand();
    let run = project.write("plan.csv", csv).run(&format!("importar plan.csv {flags}"));
    (project, run)
}

#[test]
fn a_calendar_from_spanish_excel_becomes_valid_drafts() {
    let csv = "Plan de marzo;;\r\n\r\nPieza;Fecha;Hora;Redes;Copy;Texto (X);Hora X;Imágenes;Alt;Hilo 2 (X);UTM campaign;Enlace\r\n\
               Rebajas de Otoño;25/03/2027;9:00;Instagram y X;\"Atención: \"\"hoy\"\"\r\n#Otoño\";No;18:30;1.png, 2.png;Uno, rojo | Dos;Sigue;otono;https://example.com\r\n\
               ;;;\r\n\
               cierre;03/04/2027;10:00;todos;2027\r\n";
    let project = brand();
    project.image("pieces/1.png", 320, 320).image("pieces/2.png", 320, 320);
    project.write("plan.csv", encoding_rs::WINDOWS_1252.encode(csv).0);
    let run = project.run("importar plan.csv --json").exits(0);
    assert_eq!(run.json()["avisos"], json!([]));
    let expected = json!({
        "estado": "borrador",
        "programada": "2027-03-25 09:00",
        "texto": "Atención: \"hoy\"\n#Otoño\n",
        "enlace": "https://example.com",
        "utm": {"campaign": "otono"},
        "cards": [{"archivo": "1.png", "alt": "Uno, rojo"}, {"archivo": "2.png", "alt": "Dos"}],
        "variantes": {"x": {"programada": "2027-03-25 18:30", "texto": "No\n", "hilo": ["Sigue\n"]}, "instagram": {}},
    });
    assert_eq!(piece(&project, "rebajas-de-otoño"), expected);
    let last = piece(&project, "cierre");
    assert_eq!((&last["programada"], &last["texto"]), (&json!("2027-04-03 10:00"), &json!("2027\n")));
    assert_eq!(last["variantes"].as_object().unwrap().len(), 3);
    project.run("validar").exits(0);
}

#[test]
fn any_text_reads_back_as_it_was_in_its_cell() {
    let texts = [
        "Oferta #rebajas",
        "!Hoy",
        "&más",
        "null",
        "~",
        "- a: b",
        "“Cita”",
        "a\n  b \n\n#c",
        "a\u{2028}b",
        "${HOME}",
        "🎉",
    ];
    let rows: String = texts.iter().enumerate().map(|(at, text)| format!("p{at},x,\"{text}\"\n")).collect();
    let (project, run) = import(format!("id,canales,texto\n{rows}"), "--json");
    assert_eq!(run.exits(0).json()["avisos"], json!([]));
    let config = publicar::config::load(&project.path("publicar.yaml")).unwrap();
    let catalog = publicar::piece::Catalog::scan(&config).unwrap();
    for (at, text) in texts.iter().enumerate() {
        let piece = publicar::piece::read(&catalog.find(&format!("p{at}")).unwrap(), &config).0.unwrap();
        assert_eq!(piece.variants[0].content.text.as_ref().unwrap().value, text.replace('\u{2028}', "\n"));
    }
}

#[test]
fn other_columns_stay_as_comments_and_never_approve() {
    let (project, run) = import("id,texto,estado,notas,imagen\np,Hola,aprobada,\"ojo\nestado: aprobada\",no.png\n", "");
    run.exits(0).says("«notas» no se publica").says("fila 2: no existe el archivo «no.png»");
    assert!(project.read("pieces/p.yaml").contains("# notas: ojo\n# estado: aprobada\n"));
    assert_eq!(piece(&project, "p")["estado"], "borrador");
}

#[test]
fn one_bad_row_imports_nothing_and_every_problem_names_its_row() {
    let project = brand();
    project.write("pieces/vieja.yaml", "mía").write(
        "plan.csv",
        "id,fecha,canales,texto,texto x\nbuena,,x,a,\nVieja,,x,a,\nbuena,,x,a,\n,,x,a,\n../p,,x,a,\n\
         a,2027-03-01,x,a,\nb,2027-03-28 02:30,x,a,\nc,,instagran,a,\nd,,,a,\ne,,instagram,a,b\n",
    );
    let run = project.run("importar plan.csv --json").exits(3).json();
    let causes = [
        "ya existe",
        "ya está en la fila 2",
        "falta el nombre",
        "no sirve",
        "--hora",
        "se salta",
        "«instagram»?",
        "faltan los canales",
        "contenido para «x»",
    ];
    assert_eq!(run["problemas"].as_array().unwrap().len(), causes.len(), "{run}");
    for (at, cause) in causes.iter().enumerate() {
        let message = run["problemas"][at]["mensaje"].as_str().unwrap();
        assert!(message.starts_with(&format!("fila {}: ", at + 3)) && message.contains(cause), "{message}");
    }
    assert_eq!((project.files("pieces"), project.read("pieces/vieja.yaml")), (vec!["vieja.yaml".into()], "mía".into()));
}

#[test]
fn a_file_that_cannot_be_created_undoes_the_others() {
    let project = brand();
    project.write("pieces/b.yaml/nota.txt", "").write("plan.csv", "id,texto\na,Hola\nb,Hola\n");
    project.run("importar plan.csv").exits(2).says("b.yaml");
    assert_eq!(project.files("pieces"), ["b.yaml/nota.txt"]);
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    let csv = "id,fecha,texto\np,03/04/2027,Hola\n";
    import(csv, "--hora 9:00").1.exits(3).says("--fechas dia-mes");
    for (more, flag, date) in [
        ("", "--fechas dia-mes", "2027-04-03 09:00"),
        ("", "--fechas mes-dia", "2027-03-04 09:00"),
        ("q,03/25/2027,Hola\n", "", "2027-03-04 09:00"),
    ] {
        let (project, run) = import(format!("{csv}{more}"), &format!("--hora 9:00 {flag}"));
        run.exits(0);
        assert_eq!(piece(&project, "p")["programada"], date);
    }
    import(format!("{csv}q,03/25/2027,a\nr,25/03/2027,a\n"), "--hora 9:00").1.exits(3).says("fila 4").says("fila 3");
}

#[test]
fn a_preview_writes_nothing() {
    let (project, run) = import("id,texto\np,Hola\n", "--previa");
    run.exits(0).says("p.yaml");
    assert_eq!(project.files(""), ["plan.csv", "publicar.yaml"]);
}

#[test]
fn a_file_that_is_no_calendar_is_refused_with_the_cause() {
    let rows: String = (0..10_001).map(|row| format!("p{row},a\n")).collect();
    for (csv, cause) in [
        ("", "columna «id»"),
        ("fecha,texto\n,Hola\n", "columna «id»"),
        ("id,fecha,hora\np,46480,9:00\n", "formato de fecha"),
        ("id,fecha,hora\np,2027-03-25,09:00-10:00\n", "tramo"),
        ("id,fecha\np,2027-03-25 00:00:00\n", "no tiene hora"),
        ("id,texto\n", "ninguna fila"),
        ("id,texto,copy\np,a,b\n", "dicen lo mismo"),
        ("id,texto\np,Hola, mundo\n", "más columnas"),
        (&format!("id,texto\n{rows}"), "10000 filas"),
    ] {
        import(csv, "").1.exits(3).says(cause);
    }
    brand().run("importar no.csv").exits(2).says("no existe");
}
