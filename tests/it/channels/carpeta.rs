//! `carpeta`: files that a person can open and post by hand.

use crate::support::*;

fn project(channel: Channel) -> Project {
    let project = Project::new();
    project.channel("mano", channel.set("ruta", "salida")).variant("p", "mano", json!({"texto": "Café & té 🎉"}));
    project
}

fn visible(project: &Project, folder: &str) -> Vec<String> {
    project.files(folder).into_iter().filter(|file| !file.ends_with(".clave")).collect()
}

#[test]
fn it_needs_no_iniciar_and_each_repeat_has_its_folder() {
    let project = project(Channel::new("carpeta"));
    for (line, code) in [("p", 0), ("p", 4), ("p --otra-vez", 0)] {
        project.run(line).exits(code);
    }
    assert_eq!(visible(&project, "salida"), ["p/texto.txt", "p-r2/texto.txt"]);
    assert_eq!(project.read("salida/p/texto.txt").trim_end(), "Café & té 🎉");
}

#[test]
fn every_part_of_the_variant_is_in_the_folder() {
    let project = project(Channel::new("carpeta"));
    let variant = json!({
        "texto": "Llega el otoño",
        "enlace": "https://example.com/otono",
        "cards": cards(2),
        "hilo": ["Segunda parte"],
        "comentario": "Más datos",
    });
    project.variant("p", "mano", variant).run("p").exits(0);

    let files = visible(&project, "salida/p").into_iter().map(|file| format!("salida/p/{file}"));
    let (texts, images): (Vec<_>, Vec<_>) = files.partition(|file| file.ends_with(".txt"));
    let text: String = texts.iter().map(|file| project.read(file)).collect();
    for part in ["Llega el otoño", "https://example.com/otono", "Segunda parte", "Más datos", "Imagen 1", "Imagen 2"]
    {
        assert!(text.contains(part), "no «{part}» in {texts:?}");
    }
    let open = |file: &str| image::open(project.path(file)).unwrap();
    let written: Vec<_> = images.iter().map(|file| open(file)).collect();
    assert!(written == ["pieces/card-1.png", "pieces/card-2.png"].map(open), "not the cards in order: {images:?}");
}

#[test]
fn reglas_applies_the_limits_of_another_type() {
    let project = project(Channel::new("carpeta").set("reglas", "discord"));
    project.variant("p", "mano", json!({"texto": "a".repeat(2_001)})).run("p").exits(3);
    assert_eq!(visible(&project, "salida"), [""; 0]);
    project.variant("p", "mano", json!({"texto": "a".repeat(2_000)})).run("p").exits(0);
}

#[test]
fn a_folder_that_cannot_be_written_fails_until_it_can() {
    let project = project(Channel::new("carpeta"));
    project.write("salida", "a file in the way").run("p").exits(1).says("salida");
    std::fs::remove_file(project.path("salida")).unwrap();
    project.run("p").exits(0);
    assert_eq!(visible(&project, "salida"), ["p/texto.txt"]);
}

#[test]
fn what_is_already_in_its_place_is_not_destroyed() {
    let project = project(Channel::new("carpeta"));
    project.write("salida/p/texto.txt", "Mis notas").run("p");
    assert_eq!(project.read("salida/p/texto.txt"), "Mis notas");
}

#[test]
fn beside_a_remote_channel_it_needs_a_history() {
    let project = project(Channel::new("carpeta"));
    project.channel("web", Channel::new("webhook").set("url", "${SIN_DEFINIR}"));
    project.run("p").exits(2).says("publicar iniciar");
    assert_eq!(visible(&project, "salida"), [""; 0]);
}

fn handed_off() -> Project {
    let project = Project::new();
    project.channel("prensa", Channel::new("carpeta").set("ruta", "salida")).variant(
        "p",
        "prensa",
        json!({"texto": "Hola"}),
    );
    project
}

#[test]
fn a_write_that_outlasts_its_time_out_is_not_made_again() {
    let project = handed_off();
    project
        .variant("p", "prensa", json!({"texto": "Hola", "cards": cards(12)}))
        .set("red.espera", "1ms")
        .run("p")
        .exits(0);
    assert!(project.files("salida").iter().all(|file| file.starts_with("p/")), "{:?}", project.files("salida"));
}

#[test]
fn retirar_finds_the_folder_where_it_was_written_and_spares_a_persons_files() {
    let project = handed_off();
    project.run("p").exits(0);
    project.set("canales.prensa.ruta", "otra").write("salida/p/notas.docx", "Mías");
    project.run("retirar p --si").exits(1).says("notas.docx");
    assert_eq!(project.read("salida/p/notas.docx"), "Mías");
    std::fs::remove_file(project.path("salida/p/notas.docx")).unwrap();
    project.run("retirar p --si").exits(0);
    assert!(project.files("salida").is_empty());
}

#[test]
fn retirar_never_takes_a_persons_copy_for_the_folder() {
    let project = handed_off();
    project.run("p").exits(0);
    for copy in ["a", "p copia", "z"] {
        project.write(&format!("salida/{copy}/.clave"), project.read("salida/p/.clave"));
    }
    project.run("retirar p --si").exits(0);
    assert!(!project.path("salida/p").exists() && project.files("salida").len() == 3);
}

#[test]
fn a_corrected_mail_has_the_cards_that_its_page_shows() {
    let project = Project::new();
    project.channel("prensa", Channel::new("carpeta").set("ruta", "salida").set("reglas", "smtp"));
    for (count, line) in [(1, "p"), (3, "corregir p"), (2, "corregir p")] {
        let mail = json!({"asunto": "Hola", "texto": "Hola", "para": ["ana@example.com"], "cards": cards(count)});
        project.variant("p", "prensa", mail).run(line).exits(0);
        let images: Vec<_> = project.files("salida/p").into_iter().filter(|it| it.ends_with(".png")).collect();
        let page = project.read("salida/p/correo.html");
        assert!(images.len() == count && images.iter().all(|it| page.contains(it)), "{images:?}");
    }
}
