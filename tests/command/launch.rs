//! `env` and `run`

use rstest::rstest;

use crate::reading::CATALOG;
use crate::run::desk;

#[rstest]
#[case(
    "MPICH_ASYNC_PROGRESS",
    "True",
    "unset MPICH_ASYNC_PROGRESS\nexport MPIR_CVAR_ASYNC_PROGRESS=1\n"
)]
#[case("MPIR_CVAR_BCAST_MIN_PROCS", "", "unset MPIR_CVAR_BCAST_MIN_PROCS\n")]
#[case(
    "ND4J_CVAR_MAX_DEVICE_BYTES",
    "8G",
    "unset ND4J_CVAR_MAX_DEVICE_BYTES\nexport SD_MAX_DEVICE_BYTES=8589934592\n"
)]
#[case("SD_BLAS_FALLBACK", "0", "unset SD_BLAS_FALLBACK\n")]
#[case("OMP_NUM_THREADS", "4", "export SD_MASTER_THREADS=4\nexport SD_MAX_THREADS=4\n")]
#[case("MSCCLPP_FORCE_DISABLE_NVLS", "false", "export MSCCLPP_FORCE_DISABLE_NVLS=0\n")]
#[case("MSCCLPP_IBV_MODE", "HOST", "export MSCCLPP_IBV_MODE=host\n")]
#[case(
    "SMPI_CPU_THRESHOLD",
    "-1",
    "unset SMPI_CPU_THRESHOLD\nexport CVAR_SIMGRID_ARGS='--cfg=smpi/cpu-threshold:inf'\n"
)]
fn env_prints_what_the_original_reads(
    #[case] name: &str,
    #[case] text: &str,
    #[case] expected: &str,
) {
    let desk = desk(&[(name, text)]);
    assert_eq!(desk.cvar("env").exits(0).stdout, expected);
    desk.shell("eval \"$($CVAR env)\" && $CVAR check --strict").exits(0);
}

#[test]
fn a_value_stays_text_in_the_shell() {
    let nasty = "a b'\"$(touch ran)`touch ran`;\\\n!é";
    let desk =
        desk(&[]).with_file("s.json", serde_json::json!({"MSCCLPP_HOSTID": nasty}).to_string());
    assert_eq!(
        desk.shell("eval \"$($CVAR env --config s.json)\"; printf %s \"$MSCCLPP_HOSTID\"").stdout,
        nasty
    );
    assert!(!desk.folder.path().join("ran").exists());
}

#[rstest]
#[case("ND4J_PRINT_PRECISION=3", "ND4J_PRINT_PRECISION")]
#[case("smpi/papi-events='a b'", "smpi/papi-events")]
#[case("SD_MAX_DEVICE_BYTES=15E", "SD_MAX_DEVICE_BYTES")]
#[case("MPICH_NOLOCAL=maybe", "MPICH_NOLOCAL")]
fn what_cannot_be_passed_on_stops_the_launch(#[case] line: &str, #[case] name: &str) {
    for command in ["env --config s.conf", "run --config s.conf -- echo ran"] {
        assert_eq!(
            desk(&[]).with_file("s.conf", line).cvar(command).exits(1).complains(&[name]).stdout,
            ""
        );
    }
}

#[test]
fn run_becomes_the_program_and_passes_vendors_names_along() {
    let settings =
        "MPICH_GPU_SUPPORT_ENABLED=1\nMPICH_OFI_NIC_POLICY=GPU\nOMP_NUM_THREADS=2\nsmpi/bcast=ntsl";
    let desk = desk(&[("MPICH_OFI_NIC_POLICY", "NUMA")]).with_file("s.conf", settings);
    let script = "echo $(($$ - PARENT)) $MPICH_GPU_SUPPORT_ENABLED $MPICH_OFI_NIC_POLICY $OMP_NUM_THREADS $1; exit 7";
    let ran = desk
        .shell(&format!("PARENT=$$ exec $CVAR run --config s.conf -- sh -c '{script}' sh"))
        .exits(7);
    assert_eq!(ran.stdout, "0 1 NUMA 2 --cfg=smpi/bcast:NTSL\n");
    desk.cvar("run -- /no/such/program").exits(2).complains(&["/no/such/program"]);
}

#[test]
fn a_secret_is_passed_to_a_program_but_never_printed() {
    let from_file =
        desk(&[]).with_file("c.json", CATALOG).with_file("s.conf", "POOL_TOKEN=hunter2");
    assert_eq!(
        from_file.cvar("run --catalog c.json --config s.conf -- printenv POOL_TOKEN").stdout,
        "hunter2\n"
    );
    let refused =
        from_file.cvar("env --catalog c.json --config s.conf").exits(1).complains(&["POOL_TOKEN"]);
    assert!(!format!("{refused:?}").contains("hunter2"));
    let from_env =
        desk(&[("POOL_CVAR_TOKEN", "hunter2"), ("POOL_ON", "Yes")]).with_file("c.json", CATALOG);
    assert_eq!(from_env.cvar("env --catalog c.json").exits(0).stdout, "export POOL_ON=true\n");
}
