//! `--fix --diff`, with the real `git apply` and `patch`.

use rstest::rstest;

use crate::run::{Desk, desk, generated_texts};

const DIFF: &str = "$CVAR check --fix --unsafe-fixes --diff";
const TOOLS: [&str; 2] = ["git apply", "patch -p1 --fuzz=0"];

fn fixed(content: &[u8]) -> Vec<u8> {
    let pieces = content.split(|byte| *byte == b'K').collect::<Vec<_>>();
    pieces.join(&b"192"[..])
}

/// Each file's `8K`, its only `K`, has to become `8192`.
fn assert_applies(tool: &str, files: &[(String, Vec<u8>)]) {
    let desk = files
        .iter()
        .fold(desk(&[]), |desk, (name, content)| desk.with_file(&format!("r/{name}"), content));
    desk.shell(&format!("cd r; {DIFF} . > ../p")).exits(1);
    assert!(files.iter().all(|(name, content)| desk.content(&format!("r/{name}")) == *content));
    desk.shell(&format!("cd r; {tool} < ../p")).exits(0);
    for (name, content) in files {
        assert_eq!(desk.content(&format!("r/{name}")), fixed(content), "{name} {content:?}");
    }
}

#[rstest]
#[ignore = "needs git and patch; .ci/run runs this"]
fn both_tools_take_any_name_and_any_bytes(#[values(TOOLS[0], TOOLS[1])] tool: &str) {
    let names = ["a.sh", "a b/c d.sh", "é\t\"\\\n.sh", "-x.sh", " a  b.sh"];
    let contents: [&[u8]; 6] = [
        b"NCCL_BUFFSIZE=8K a",
        b"a\r\nNCCL_BUFFSIZE=8K a\r\n\r\nb\r\n",
        b"\xef\xbb\xbfNCCL_BUFFSIZE=8K a\nb",
        b"# caf\xe9\nNCCL_BUFFSIZE=8K a # \xff\n\x1b[0m\n",
        b"a\rNCCL_BUFFSIZE=8K a\rb\r",
        b"NCCL_BUFFSIZE=8K a\r\nb",
    ];
    let with_names = |(at, content): (usize, &[u8])| {
        names.map(|name| (format!("{at}/{name}"), content.to_vec()))
    };
    assert_applies(tool, &Vec::from_iter(contents.into_iter().enumerate().flat_map(with_names)));
}

#[rstest]
#[ignore = "needs git and patch; .ci/run runs this"]
fn both_tools_take_changes_at_any_distance(#[values(TOOLS[0], TOOLS[1])] tool: &str) {
    const LINES: &[&str] =
        &["NCCL_BUFFSIZE=8K a\n", "NCCL_BUFFSIZE=8K a\r\n", "\n", "a\n", "a \r\n", "-- a\n"];
    let file = |(at, text): (usize, String)| {
        (format!("{at}.sh"), if at % 2 == 0 { text.trim_end().into() } else { text.into() })
    };
    assert_applies(
        tool,
        &Vec::from_iter(generated_texts(LINES, 7, 150).into_iter().enumerate().map(file)),
    );
}

fn with_script() -> Desk {
    desk(&[]).with_file("r/jobs/a.sh", "export NCCL_BUFFSIZE=8K\n")
}

#[rstest]
#[ignore = "needs git and patch; .ci/run runs this"]
fn a_patch_names_the_real_file_from_where_it_applies(
    #[values(TOOLS[0], TOOLS[1])] tool: &str,
    #[values(("r", "$PWD/jobs"), ("r", "link.sh ./jobs/a.sh"), ("r/jobs", "."), ("other", "../r"))]
    place: (&str, &str),
) {
    let (desk, (folder, paths)) = (with_script(), place);
    let target = if folder == "other" { "r" } else { folder };
    desk.shell("mkdir other; cd r; git init -q; ln -s jobs/a.sh link.sh").exits(0);
    desk.shell(&format!("(cd {folder}; {DIFF} {paths}) | (cd {target}; {tool})")).exits(0);
    assert_eq!(desk.content("r/jobs/a.sh"), b"export NCCL_BUFFSIZE=8192\n");
}

#[test]
fn a_patch_has_only_safe_fixes_unless_asked() {
    assert_eq!(with_script().cvar("check --fix --diff r").complains(&["would fix 0"]).stdout, "");
}

#[rstest]
#[ignore = "needs git and patch; .ci/run runs this"]
fn a_patch_shows_no_secret_and_tells_what_it_lacks(#[values(TOOLS[0], TOOLS[1])] tool: &str) {
    let script = "login hunter2\nNCCL_BUFFSIZE=8K a\nb\nlogin hunter2\n\
        HF_TOKEN=hunter2 NCCL_IB_DISABLE=true a\n\n\
        NCCL_P2P_DISABLE=true a\nexport R=redis://u:hunter2@h\n";
    let desk = desk(&[]).with_file("a.sh", script);
    let ran = desk
        .shell(&format!("{DIFF} a.sh | tee p"))
        .complains(&["a.sh:5: the fix of", "a.sh:7: the fix of"]);
    assert!(!format!("{ran:?}").contains("hunter2"), "{ran:#?}");
    desk.shell(&format!("{tool} < p")).exits(0);
    assert_eq!(desk.content("a.sh"), script.replace("8K", "8192").as_bytes());
}
