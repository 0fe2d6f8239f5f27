//! A piece under another name.

use super::*;

fn rename(studio: &Studio, from: &str, to: &str) {
    std::fs::rename(studio.path(&format!("pieces/{from}.yaml")), studio.path(&format!("pieces/{to}.yaml"))).unwrap();
}

#[test]
fn reusing_the_old_name_does_not_make_the_renamed_piece_unsent() {
    let studio = Studio::new();
    studio.run("p").exits(0);
    rename(&studio, "p", "enero");
    studio.run("enero").exits(4);
    studio.piece("p", piece(json!({"texto": "Otra cosa", "programada": crate::team::minutes_from_now(-5)})));
    studio.run("enero").exits(4);
    for (line, code) in [("p", 3), ("--pendientes", 3), ("retirar p --si", 2)] {
        studio.run(line).exits(code).says("otro nombre");
    }
    assert_eq!(studio.posts(), [1, 1, 1]);
}

#[test]
fn a_sealed_piece_that_is_renamed_and_then_edited_is_still_sent() {
    let studio = Studio::new();
    studio.run("aprobar p").exits(0);
    studio.run("p").exits(0);
    rename(&studio, "p", "q");
    studio.run("q").exits(3);
    studio.write("pieces/q.yaml", studio.read("pieces/q.yaml").replace("Llega", "Vuelve")).run("aprobar q").exits(0);
    studio.run("q").exits(4);
    assert_eq!(studio.posts(), [1, 1, 1]);
}

#[test]
fn a_piece_that_only_partly_matches_a_deleted_one_waits_for_a_person() {
    let studio = Studio::new();
    studio.run("p").exits(0);
    std::fs::remove_file(studio.path("pieces/p.yaml")).unwrap();
    studio.piece("q", piece(json!({"variantes": {"uno": {"texto": "Semana 2"}, "dos": {}}})));
    studio.run("q").exits(3).says("coincide en parte con «p»");
    assert_eq!(studio.posts(), [1, 1, 1]);
    studio.run("q --canal uno").exits(0);
    studio.run("q").exits(0);
    assert_eq!(studio.posts(), [2, 2, 1]);
}

#[test]
fn a_piece_is_known_by_an_edit_that_a_run_has_seen() {
    each([("p", 4), ("corregir p", 0)], |(line, code)| {
        let studio = Studio::new();
        studio.run("p").exits(0);
        studio.piece("p", piece(json!({"texto": "Sin la errata"}))).run(line).exits(code);
        studio.piece("copia", piece(json!({"texto": "Sin la errata"}))).run("copia --previa").exits(0);
        rename(&studio, "p", "q");
        studio.run("q").exits(3).says("«p»");
        let variants = json!({"uno": {}, "dos": {"texto": "Otra cosa"}});
        studio.piece("q", piece(json!({"texto": "Sin la errata", "variantes": variants}))).run("q").exits(3);
        assert_eq!(studio.posts(), [1, 1, 1]);
        studio.run("q --canal uno").exits(0);
        studio.piece("otra", piece(json!({"texto": "Nada que ver"}))).run("otra").exits(0);
    });
}
