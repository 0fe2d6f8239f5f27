//! The command line and the set-up around it.

use super::Studio;
use crate::support::*;

#[test]
fn a_mistake_exits_2_with_its_cause_and_as_json_too() {
    let studio = Studio::new();
    studio.variant("pieza-42", "uno", json!({"texto": "Hola"}));
    let mistakes = [
        ("pieza-43", "pieza-42"),
        ("p --previsa", "--previa"),
        ("p --canal trez", "tres"),
        ("p pieza-42 --otra-vez", "--otra-vez"),
        ("--pendientes --otra-vez", "--otra-vez"),
        ("p --otra-vez=dos", "--otra-vez"),
        ("p --config falta.yaml", "falta.yaml"),
    ];
    each(mistakes, |(line, cause)| {
        studio.run(line).exits(2).says(cause);
        assert_eq!(studio.run(&format!("{line} --json")).exits(2).json()["ok"], false);
    });
    assert_eq!(studio.requests(), [0, 0, 0]);
}

#[test]
fn help_and_usage_errors_are_in_spanish() {
    let project = Project::empty();
    let english = regex::Regex::new(
        r"(?i)\b(usage|options|commands|arguments?|print|unexpected|required|invalid|tip|for more)\b",
    );
    let english = english.unwrap();
    let lines = [("--help", 0), ("resolver --help", 0), ("", 2), ("--nada", 2), ("resolver", 2), ("p --canal", 2)];
    for (line, code) in lines {
        let run = project.run(line).exits(code);
        assert!(!run.text().is_empty() && !english.is_match(&run.text()), "{run}");
    }
}

#[test]
fn without_a_config_it_points_to_iniciar() {
    Project::empty().run("p").exits(2).says("publicar iniciar");
}

#[test]
fn the_config_is_found_from_below_or_by_name() {
    let studio = Studio::new();
    studio.start(studio.command("p --canal uno").current_dir(studio.path("pieces"))).wait().exits(0);
    let elsewhere = Project::empty();
    studio.start(elsewhere.command("p --config").arg(studio.path("publicar.yaml"))).wait().exits(0);
    assert_eq!(studio.requests(), [1, 1, 1]);
    assert_eq!(elsewhere.files(""), [""; 0]);
}

#[test]
fn a_secret_written_in_the_config_is_refused_without_being_shown() {
    let studio = Studio::new();
    studio.secret("OTRA_COSA", "FALSO-escrito");
    studio.set("canales.uno.token", "FALSO-escrito").run("p").exits(2).says("token");
    assert_eq!(studio.requests(), [0, 0, 0]);
}

#[test]
fn results_go_to_stdout_and_a_log_gets_plain_lines() {
    let run = Studio::new().run("p").exits(0);
    assert!(run.stdout.contains("https://example.com/posts/101"), "{run}");
    assert!(!run.text().contains(['\x1b', '\r']), "{run:?}");
}

#[test]
fn a_credential_that_was_pasted_badly_is_refused_before_anything_goes() {
    each(["FALSO-123\u{200b}", "FALSO–123", "\"FALSO-\n123\""], |token| {
        let studio = Studio::new();
        studio.set("canales.uno.token", "${PEGADO}").write(".env", format!("{}PEGADO={token}\n", studio.read(".env")));
        studio.run("p").exits(3).says("«token» de «uno»").says("Cópialo de nuevo");
        assert_eq!(studio.requests(), [0, 0, 0]);
        studio.run("p --canal dos").exits(0);
    });
}

#[test]
fn a_mistyped_approval_is_one_problem() {
    let studio = Studio::new();
    let run = studio
        .piece("p", super::piece(json!({"estado": "aprobada."})))
        .run("p --json")
        .exits(3)
        .says("no es un estado");
    assert_eq!((run.problems().len(), studio.requests()), (1, [0, 0, 0]), "{run}");
}
