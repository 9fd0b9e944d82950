//! Develop dbt models on small samples of your sources in which every join still matches.
//!
//! Data flows one way, and a module uses only those before it. `ORDER`, in the test below, lists them.

pub mod analysis;
pub mod cli;
pub mod config;
pub mod edit;
pub mod expand;
pub mod generate;
mod heuristics;
pub mod jinja;
mod layout;
pub mod lineage;
mod measure;
mod plan;
pub mod project;
pub mod report;
mod safety;
pub mod support;
mod view;
pub mod warehouse;

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use regex::Regex;
    use walkdir::WalkDir;

    const ORDER: &[&str] = &[
        "support",
        "warehouse",
        "jinja",
        "heuristics",
        "project",
        "layout",
        "config",
        "expand",
        "lineage",
        "safety",
        "plan",
        "generate",
        "analysis",
        "edit",
        "view",
        "measure",
        "report",
        "cli",
    ];

    #[test]
    fn the_interpreter_knows_jinja_alone() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/expand/interpreter");
        let outside = Regex::new(r"\bcrate::(\w*)|super::super").unwrap();
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let text = fs::read_to_string(&path).unwrap();
            assert!(!(path.ends_with("mod.rs") && text.contains("super::")));
            for found in outside.find_iter(&text) {
                let used = found.as_str();
                assert!(
                    ["crate::support", "crate::jinja"].contains(&used),
                    "{path:?} uses `{used}`"
                );
            }
        }
    }

    #[test]
    fn a_module_uses_only_those_before_it() {
        let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let crate_path = Regex::new(r"\bcrate::(\w*)").unwrap();
        let rank = |module: &str| {
            let position = ORDER.iter().position(|name| *name == module);
            position.unwrap_or_else(|| panic!("`{module}` is not in ORDER"))
        };
        for entry in WalkDir::new(&src) {
            let path = entry.unwrap().into_path();
            if path.extension() != Some("rs".as_ref()) {
                continue;
            }
            let file = path.strip_prefix(&src).unwrap().with_extension("");
            let module = file.iter().next().unwrap().to_str().unwrap();
            if ["lib", "main"].contains(&module) {
                continue;
            }
            for found in crate_path.captures_iter(&fs::read_to_string(&path).unwrap()) {
                let used = &found[1];
                assert!(
                    rank(used) <= rank(module),
                    "{path:?} uses `{used}`, which comes after `{module}`"
                );
            }
        }
    }
}
