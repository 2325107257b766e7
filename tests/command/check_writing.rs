//! `--fix` loses nothing of a file, or refuses it.

use std::sync::LazyLock;

use rstest::rstest;

use crate::run::{CVAR, Desk, Ran, compile, desk};

const OLD: &str = "export MPICH_NOLOCAL=True\n";
const NEW: &str = "export MPICH_NOLOCAL=1\n";

fn with_script() -> Desk {
    desk(&[]).with_file("d/a.sh", OLD)
}

#[track_caller]
fn assert_holds_only(desk: &Desk, content: &str) {
    assert_eq!(desk.shell("ls -A d; cat d/a.sh").stdout, format!("a.sh\n{content}"));
}

/// Runs `--fix`, and a shell line just before it syncs the new content.
fn fix_with(desk: &Desk, line: &str) -> Ran {
    static LIBRARY: LazyLock<String> =
        LazyLock::new(|| compile("cc", "tests/command/before_fsync.c", &["-shared", "-fPIC"]));
    // Whoever runs the tests may ignore signals, as `nohup` does, and children inherit that.
    let mut command = desk.command("env");
    command.env("LD_PRELOAD", &*LIBRARY).env("BEFORE_FSYNC", line);
    Ran::of(command.args(["--default-signal", CVAR, "check", "--fix", "d"]))
}

#[test]
fn a_fix_keeps_the_mode_a_link_and_bytes_that_are_no_text() {
    let with =
        |value: &str| [b"# caf\xe9\r\n\rexport A=\xff NCCL_BUFFSIZE=", value.as_bytes()].concat();
    let desk = desk(&[]).with_file("a.sh", with("8M"));
    let ran = desk.shell(
        "chmod 751 a.sh; ln -s a.sh b; $CVAR check --fix --unsafe-fixes b >&2; stat -c %a a.sh; ls -A; readlink b",
    );
    assert_eq!(
        (ran.stdout.as_str(), desk.content("a.sh")),
        ("751\na.sh\nb\na.sh\n", with("8388608"))
    );
}

#[rstest]
#[case::its_own("setfacl -m u:12345:rw d/a.sh && setfattr -n user.note -v kept d/a.sh")]
#[case::none_from_the_folder("setfacl -d -m u:12345:rw d")]
#[ignore = "needs setfacl and setfattr; .ci/run runs this"]
fn a_fix_keeps_access_lists_and_extended_attributes(#[case] setup: &str) {
    let desk = with_script();
    let attributes = || desk.shell("getfattr -d -m - d/a.sh && stat -c '%a %u %g' d/a.sh").exits(0);
    desk.shell(setup).exits(0);
    let before = attributes().stdout;
    desk.cvar("check --fix d").exits(0);
    assert_eq!(attributes().stdout, before);
    assert_holds_only(&desk, NEW);
}

#[rstest]
#[case("chmod 444 d/a.sh", "read-only")]
#[case("ln d/a.sh twin", "hard link")]
#[case("exec 3>> d/a.sh", "open for writing")]
#[case("ulimit -f 0; trap '' XFSZ", "too large")]
fn a_file_that_would_lose_something_is_refused(#[case] setup: &str, #[case] why: &str) {
    let desk = with_script();
    let ran = desk.shell(&format!("{setup}; $CVAR check --fix d"));
    ran.exits(2).complains(&["d/a.sh: is not fixed", why, "fixed 0"]).prints(&["[aborts]"]);
    assert_holds_only(&desk, OLD);
}

#[test]
fn a_name_stays_in_every_file_if_one_of_them_is_refused() {
    let job = ". env.sh; a; export OMP_NUM_THREAD=8";
    let desk = desk(&[]).with_file("env.sh", "export OMP_NUM_THREAD=4").with_file("job.sh", job);
    desk.shell("chmod 444 env.sh; $CVAR check --fix --unsafe-fixes .").exits(2);
    assert_eq!(desk.content("job.sh"), job.as_bytes());
}

#[test]
#[ignore = "needs root"]
fn a_file_keeps_its_owner_or_is_refused() {
    let desk = with_script();
    let setup = "cp $CVAR cvar; chmod 777 . d; chmod 666 d/a.sh; chown 1234:1235 d/a.sh";
    let as_other = "setpriv --reuid 4321 --regid 4321 --clear-groups ./cvar check --fix d";
    desk.shell(&format!("{setup}; {as_other}")).exits(2).complains(&["another user"]);
    assert_holds_only(&desk, OLD);
    desk.shell("$CVAR check --fix d; stat -c %u:%g d/a.sh").prints(&["1234:1235"]);
    assert_holds_only(&desk, NEW);
}

#[test]
fn a_script_that_is_running_reads_on_undisturbed() {
    let desk =
        desk(&[]).with_file("a.sh", format!("{OLD}$CVAR check --fix a.sh >&2\necho whole\n"));
    assert_eq!(desk.shell("bash a.sh").complains(&["fixed 1"]).stdout, "whole\n");
}

/// A writer waits for the lease, so the line goes on once the kernel lists it as blocked.
const APPEND: &str = "(echo saved >> d/a.sh; touch done) & \
    until [ -e done ] || grep -q \"BREAKING.* $PPID \" /proc/locks; do :; done";
const REPLACE: &str = "cp d/a.sh b; echo saved >> b; mv b d/a.sh";

#[rstest]
fn a_line_that_is_saved_meanwhile_stays(#[values(APPEND, REPLACE)] save: &str) {
    let desk = with_script();
    fix_with(&desk, save).exits(2).complains(&["changed it meanwhile"]);
    assert_holds_only(&desk, &format!("{OLD}saved\n"));
}

#[rstest]
fn a_signal_leaves_a_whole_file_and_no_other(
    #[values(("INT", NEW), ("TERM", NEW), ("HUP", NEW), ("KILL", OLD))] signal: (&str, &str),
) {
    let desk = with_script();
    assert_eq!(fix_with(&desk, &format!("kill -{} $PPID", signal.0)).status, None);
    assert_holds_only(&desk, signal.1);
}
