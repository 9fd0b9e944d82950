//! The wheel and the pre-commit hooks, used as people without Rust use them.

use std::env;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use crate::support::{Outcome, Run, Scratch, engine, repository};

const UNSWITCHED_MODEL: &str = "select * from {{ source('shop', 'orders') }}\n";

#[test]
#[ignore = "needs an engine"]
fn the_wheel_puts_the_program_on_the_path() {
    let project = Scratch::example();
    let wheel = build_wheel(&project.home);
    assert!(wheel.file_name().unwrap().starts_with(concat!(
        "dbt_thimble-",
        env!("CARGO_PKG_VERSION"),
        "-py3-none-"
    )));

    let uv = || project.command(engine("uv", "uv"));
    let environment = project.home.join("environment");
    uv().arg("venv")
        .arg(&environment)
        .arg("--python")
        .arg(engine("uv", "python"))
        .run()
        .ok();
    uv().args([
        "pip",
        "install",
        "--no-index",
        wheel.as_str(),
        "--python",
        environment.as_str(),
    ])
    .run()
    .ok();
    project
        .command("dbt-thimble")
        .env("PATH", environment.join("bin"))
        .arg("init")
        .run()
        .ok();
    assert!(
        project
            .read("models/staging/shop/stg_orders.sql")
            .contains("source_or_sample")
    );

    let mut uvx = uv();
    uvx.args(["tool", "run", "--no-index", "--python"])
        .arg(engine("uv", "python"));
    uvx.args(["--from", wheel.as_str(), "dbt-thimble", "check"])
        .run()
        .ok();
}

#[test]
#[ignore = "needs an engine"]
fn the_hooks_catch_drift_and_mend_it() {
    let hooks = Scratch::empty();
    hooks.write(
        ".pre-commit-hooks.yaml",
        std::fs::read(repository(".pre-commit-hooks.yaml")).unwrap(),
    );
    commit(&hooks);
    let project = Scratch::example();
    project.thimble(&["init"]).ok();
    commit(&project);
    try_hook(&project, &hooks, "dbt-thimble-check")
        .ok()
        .says("Passed");

    project.write("models/marts/latest_orders.sql", UNSWITCHED_MODEL);
    git(&project, &["add", "."]);
    try_hook(&project, &hooks, "dbt-thimble-check")
        .fails(1)
        .says("latest_orders.sql");
    assert_eq!(
        project.read("models/marts/latest_orders.sql"),
        UNSWITCHED_MODEL
    );

    try_hook(&project, &hooks, "dbt-thimble-sync")
        .fails(1)
        .says("files were modified by this hook");
    git(&project, &["add", "."]);
    try_hook(&project, &hooks, "dbt-thimble-check")
        .ok()
        .says("Passed");
}

/// Reuses the tests' compiled dependencies, but puts the program elsewhere: other tests are running theirs.
fn build_wheel(folder: &Utf8Path) -> Utf8PathBuf {
    let temporary = Utf8Path::new(env!("CARGO_TARGET_TMPDIR"));
    let out = folder.join("dist");
    let mut maturin = Command::new(engine("tools", "maturin"));
    maturin
        .current_dir(repository(""))
        .env("CARGO_BUILD_BUILD_DIR", temporary.parent().unwrap());
    maturin.args([
        "build",
        "--compression-method",
        "stored",
        "--out",
        out.as_str(),
        "--target-dir",
    ]);
    maturin.arg(temporary.join("wheel")).run().ok();
    out.read_dir_utf8()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .into_path()
}

fn try_hook(project: &Scratch, hooks: &Scratch, id: &str) -> Outcome {
    let programs = Utf8Path::new(env!("CARGO_BIN_EXE_dbt-thimble"))
        .parent()
        .unwrap();
    let mut pre_commit = project.command(engine("tools", "pre-commit"));
    pre_commit.env("PATH", format!("{programs}:{}", env::var("PATH").unwrap()));
    pre_commit.args(["try-repo", hooks.root.as_str(), id]).run()
}

fn commit(scratch: &Scratch) {
    git(scratch, &["init"]);
    git(scratch, &["add", "."]);
    git(
        scratch,
        &[
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "--message",
            "Start",
        ],
    );
}

fn git(scratch: &Scratch, arguments: &[&str]) {
    scratch.command("git").args(arguments).run().ok();
}
