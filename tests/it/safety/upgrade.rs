//! What each release wrote still opens. `tests/released` has one project before and after its `inspect` and `init`.

use crate::shop::{DATA, ORDERS};
use crate::support::{Scratch, repository};

#[test]
#[ignore = "needs an engine"]
fn a_project_of_the_first_release_syncs_builds_and_is_removed_to_the_byte() {
    let original = Scratch::copy_of(&repository("tests/released/original")).tree();
    let initialised = || Scratch::copy_of(&repository("tests/released/0.1.0"));
    let project = initialised();
    project.sql(DATA);
    let [config, facts] = ["thimble.yml", ".thimble/facts.yml"].map(|path| project.read(path));
    project
        .thimble(&["check"])
        .fails(1)
        .says("drift")
        .never_says("hand-edit");
    project.thimble(&["sync"]).ok().never_says("unused");
    project.thimble(&["check"]).ok();
    assert_eq!(
        [
            project.read("thimble.yml"),
            project.read(".thimble/facts.yml")
        ],
        [config, facts]
    );
    project
        .dbt(&["build", "--target", "sample", "--warn-error"])
        .ok();
    project.dbt(&["build", "--warn-error"]).ok();
    assert!((1..ORDERS / 10).contains(&project.count("dev.stg_orders")));
    assert_eq!(
        project.count("dev.sales"),
        3 * project.count("dev.stg_orders")
    );

    for project in [project, initialised()] {
        project.thimble(&["remove"]).ok();
        assert!(project.tree() == original);
    }
}
