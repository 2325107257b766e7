cvarkit::cvars! {
    struct Jit in MYLIB {
        verbose: bool = "yes";
    }
}

fn main() {}
