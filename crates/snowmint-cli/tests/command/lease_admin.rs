//! `lease assign`, regions, and what `lease list` tells, on the file store.

use snowmint::{Id, Layout};

use crate::{
    lease_processes::{LAYOUT, Site},
    support::{json_lines, numbers},
};

#[test]
fn an_assigned_node_is_listed_and_never_leased() {
    let site = Site::new("0-1");
    let holder = site.start("--node 0 --lease-window 60s");
    site.run("lease assign --node 0 --label postgres").fails(1, &["node 0 is held by", " pid "]);
    for _ in 0..2 {
        assert_eq!(
            site.run("lease assign --node 1 --label postgres").ok(),
            "node 1 is assigned to \"postgres\"\n"
        );
    }
    site.run("lease assign --node node=3 --label backfill").ok();
    site.run("lease assign --node 1 --label backfill").fails(1, &["assigned to \"postgres\""]);
    site.run("lease assign --node 4 --label backfill").fails(2, &["4", "0 to 3"]);
    site.run("lease assign --node 2-3 --label backfill").fails(2, &["one node", "2-3"]);
    site.run("lease assign --node 2").fails(2, &["--label"]);
    site.run("mint --node 1").fails(2, &["assigned", "postgres"]);

    let listed = site.run("lease list").ok();
    assert!(
        listed.contains("0 to 1: 1 held, 1 assigned\n") && listed.contains("store detects   nothing"),
        "{listed}"
    );
    assert!(listed.lines().any(|line| line.starts_with("   3  assigned  20") && line.ends_with("backfill")));
    assert!(site.run("lease grow --nodes 0-3").ok().contains("0 to 3: 1 free, 1 held, 2 assigned"));
    drop(holder);
    site.run("lease fence").ok();
    let fenced = site.run("lease list --json");
    let states: Vec<_> = json_lines(&fenced.out).iter().map(|slot| slot["state"].clone()).collect();
    assert_eq!(states, ["ahead", "assigned", "ahead", "assigned"]);
    assert!(fenced.err.contains("because the namespace was fenced"), "{fenced:?}");
}

#[test]
fn assigning_a_used_node_says_why_it_waits_and_what_not_to_backfill() {
    let site = Site::new("0-0 --max-window 6s");
    std::fs::remove_file(site.0.path().join("leases/slot-0")).unwrap();
    site.run("mint").fails(1, &["missing", "`snowmint lease assign` if it was assigned"]);
    let ran = site.run("lease assign --node 0 --label postgres");
    assert!(
        ran.code == 0 && ran.err.contains("waiting") && ran.out.contains("backfill no older row"),
        "{ran:?}"
    );
}

#[test]
fn since_tells_a_holders_ids_from_its_predecessors() {
    for layout in [LAYOUT, "time:36,node:2,seq:12,tick=100ms"] {
        let site = Site(tempfile::tempdir().unwrap());
        site.run(&format!("lease init --layout {layout} --nodes 0-0")).ok();
        let layout: Layout = layout.parse().unwrap();
        let time_of = |id: &u64| Some(layout.decode(Id::from(*id)).unwrap().time().unix_ms());
        let [earlier, later] = [(); 2].map(|()| numbers(&site.run("mint -n 20").ok()));
        let slot = site.slot(0);
        let tenure = slot["since_unix_ms"].as_u64()..slot["ceiling_unix_ms"].as_u64();
        assert!(later.iter().all(|id| tenure.contains(&time_of(id))), "{slot} {later:?}");
        assert!(earlier.iter().all(|id| time_of(id) < tenure.start), "{slot} {earlier:?}");
        assert!(site.run("lease list").ok().contains(slot["since"].as_str().unwrap()));
    }
}

#[test]
fn a_region_of_a_layout_with_a_tag() {
    let (site, layout) = (Site(tempfile::tempdir().unwrap()), "time:41,shard:4,region:2,host:2,seq:8");
    let init = |rest: &str| site.run(&format!("lease init --layout {layout},tag=shard {rest}"));
    init("--nodes shard=1").fails(2, &["leading node fields", "\"shard\""]);
    init("--nodes region=x").fails(2, &["region=x", "region=1"]);
    let summary = init("--nodes region=1 --first-time").ok();
    assert!(summary.contains("region=1\n") && summary.contains("4 to 7: 4 free"), "{summary}");
    init("--nodes region=1 --first-time").fails(2, &["exists"]);
    init("--nodes region=1").ok();
    site.run(&format!("lease init --layout {layout}")).fails(2, &["differs", "Change a layout or epoch"]);
    site.run("lease grow --nodes 4-11").fails(2, &["node 11 is another region's"]);
    site.run("lease grow --nodes region=2").fails(2, &["8 to 11"]);
    site.run("lease assign --node region=1,host=3 --label postgres").ok();

    let id = site.run("mint --tag 9 --node 5").ok();
    let decoded = json_lines(&site.run(&format!("decode --json --layout {layout},tag=shard {id}")).ok());
    assert_eq!(decoded[0]["node"], 5, "{decoded:?}");
}
