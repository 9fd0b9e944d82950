//! Finds the installed engines, and keeps one dbt warm for the whole test run.

use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};

/// A path in this repository.
pub fn repository(path: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A program in one of the environments of `tests/engines/requirements`, as in `engine("tools", "maturin")`.
#[track_caller]
pub fn engine(environment: &str, program: &str) -> Utf8PathBuf {
    let engines = env::var("THIMBLE_ENGINES").map_or_else(|_| repository(".engines"), Utf8PathBuf::from);
    let path = engines.join(environment).join("bin").join(program);
    assert!(path.exists(), "{path} is missing: run scripts/test, which installs it");
    path
}

/// Where `tests/engines/bin/dbt` reaches a dbt that has done its imports.
pub fn warm_dbt_socket() -> &'static Utf8Path {
    // The server ends when its input closes, which is when this process does.
    static SERVER: LazyLock<(Utf8PathBuf, Child)> = LazyLock::new(|| {
        let socket = env::temp_dir().join(format!("thimble-dbt-{:x}.sock", fastrand::u64(..)));
        let mut server = Command::new(engine("core", "python"))
            .arg(repository("tests/engines/warm_dbt.py"))
            .arg(&socket)
            .env_clear()
            .envs([("DO_NOT_TRACK", "1"), ("PYTHONUTF8", "1")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let ready = BufReader::new(server.stdout.take().unwrap()).lines().next();
        assert!(ready.is_some(), "warm_dbt.py did not start");
        (socket.try_into().unwrap(), server)
    });
    &SERVER.0
}
