cvarkit::cvars! {
    struct Jit in MYLIB {
        threads: u32;
    }
}

fn main() {}
