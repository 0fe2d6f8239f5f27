//! A disk, a pipe or a server that misbehaves, and a history that an earlier release wrote.

use std::process::{Command, Stdio};

use crate::fakes::webhook::Webhook;
use crate::support::*;

fn brand() -> (Project, Server<Webhook>) {
    let server = Webhook::ignoring_keys();
    let project = Project::with("web", server.channel());
    project.variant("p", "web", json!({"texto": "Hola"}));
    (project, server)
}

/// Wherever the disk fills up, the report is true and the next run makes no second post.
#[cfg(unix)]
#[test]
fn a_full_disk_at_any_write_gives_a_clear_error_and_no_duplicate() {
    let codes = std::sync::Mutex::new(std::collections::BTreeSet::new());
    each((0..=150).step_by(6), |kilobytes| {
        let (project, server) = brand();
        // A limit on file size stands in for the disk. The unit is 512 bytes.
        let script = format!("trap '' XFSZ; ulimit -f {}; exec \"$0\" p --json", 2 * kilobytes + 16);
        let mut command = Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_publicar")]).current_dir(project.root());
        let run = project.start(&mut command).wait();
        let posts = server.live().len();
        match run.code {
            Some(2) => assert!(posts == 0 && run.stdout.contains("historial"), "{run}"),
            Some(0 | 5) => assert_eq!(posts, usize::from(run.state("web") == "publicado"), "{run}"),
            _ => panic!("{run}"),
        }
        lock(&codes).insert((run.code, posts));
        let again = project.run("p");
        assert!(server.live().len() == 1 || again.code == Some(5) && server.live().is_empty(), "{again}");
    });
    let codes = lock(&codes);
    assert!([(2, 0), (5, 1), (0, 1)].iter().all(|&(code, posts)| codes.contains(&(Some(code), posts))), "{codes:?}");
}

#[cfg(unix)]
#[test]
fn a_read_only_folder_sends_nothing() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;
    let (project, server) = brand();
    // Root may write anywhere, so it runs a copy of the program as somebody else.
    let program = project.path("publicar");
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_publicar")).arg(&program).status().unwrap().success());
    let chmod =
        |mode| assert!(Command::new("chmod").args(["-R", mode]).arg(project.root()).status().unwrap().success());
    let mut command = Command::new(&program);
    command.arg("p").current_dir(project.root());
    if program.metadata().unwrap().uid() == 0 {
        command.uid(NOBODY).gid(NOBODY);
    }
    chmod("a=rX");
    let run = project.start(&mut command).wait();
    chmod("u+w");
    run.exits(2).says("no se puede usar el historial");
    assert!(server.log().is_empty());
}

#[test]
fn closed_pipes_do_not_stop_the_work_or_its_record() {
    let (project, server) = brand();
    for (line, code) in [("p --previa", 0), ("p", 0), ("p --json", 4), ("historial", 0), ("--help", 0), ("nada", 2)] {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        assert_eq!(
            project.command(line).stdout(closed()).stderr(closed()).status().unwrap().code(),
            Some(code),
            "{line}"
        );
    }
    assert_eq!(server.live().len(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_that_the_disk_has_no_room_for_is_no_success() {
    let (project, server) = brand();
    for (line, code) in [("p --json", 1), ("p", 4), ("historial --csv", 1), ("historial", 1)] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let run = project.command(line).stdout(full).stderr(Stdio::piped()).output().unwrap();
        assert!(String::from_utf8_lossy(&run.stderr).contains("el disco está lleno"), "{line}: {run:?}");
        assert_eq!(run.status.code(), Some(code), "{line}");
    }
    assert_eq!(server.live().len(), 1);
}

#[test]
fn a_reply_of_countless_values_is_not_read() {
    let server = crate::fakes::mastodon::Mastodon::start(|_| {});
    let project = Project::with("c", server.channel());
    let body = format!(r#"{{"id": "1", "x": [{}0]}}"#, "0,".repeat(1_000_000));
    server.inject(When::Publish(1), Fault::After(Response::bytes(200, "application/json", body)));
    let run = project.variant("p", "c", json!({"texto": "Hola"})).run("p --json").exits(0);
    assert_eq!(run.channel("c")["id"], server.live()[0].id);
}

#[test]
fn a_reply_that_trickles_or_never_ends_is_a_doubt() {
    each([(Fault::Trickle, "2s", "no respondió"), (Fault::Endless, "200s", "pasa de")], |(fault, wait, cause)| {
        let (project, server) = brand();
        server.inject(When::Always, fault);
        project.set("red.espera", wait).run("p").exits(5).says(cause);
        project.run("p").exits(5);
        assert_eq!(server.log().len(), 1);
    });
}

/// `tests/fixtures/format-1` is a brand and its history, as the first release wrote them. Every
/// later release must read the same states from it, and compute the same keys, digests and seals.
#[test]
fn the_first_formats_history_keys_and_seals_still_hold() {
    let project = Project::empty();
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    for entry in walkdir::WalkDir::new(&fixture).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        project.write(
            entry.path().strip_prefix(&fixture).unwrap().to_str().unwrap(),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    let server = crate::fakes::mastodon::Mastodon::start(|_| {});
    project.channel("red", server.channel());
    let expected = |name: &str| serde_json::from_str::<Value>(&project.read(name)).unwrap();
    assert_eq!(project.run("historial --json").exits(0).json(), expected("history.json"));

    let validated = project.run("validar --json").exits(0).json();
    let keys = validated["piezas"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["canales"].as_array().unwrap())
        .map(|it| it["clave"].clone());
    assert_eq!(keys.collect::<Value>(), expected("keys.json"));

    // Sealed and sent; renamed since; omitted.
    for (piece, code) in [("sellada", 4), ("nuevo-nombre", 4), ("omitida", 4)] {
        project.run(piece).exits(code);
    }
    project.run("dudosa --previa --json").exits(0).says("\"dudoso\"");
    // Its live part must still have the same fingerprint, or the rest would be refused.
    project.run("hilo --previa").exits(0).says("solo lo que falta");
    assert!(server.log().is_empty());
}

/// Were it computed otherwise, every post in an older history would seem to be somewhere else.
#[test]
fn a_destinations_digest_never_changes() {
    let project = Project::new();
    project.channel("t", Channel::new("telegram").set("chat", "@estudio").secret("token", "1:FALSO"));
    let config = publicar::config::load(&project.path("publicar.yaml")).unwrap();
    assert_eq!(publicar::plan::Brand::new(config).unwrap().channels[0].destination().as_deref(), Some("b71e70a2fb0c"));
}
