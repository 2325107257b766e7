cvarkit::cvars! {
    struct Jit in MYLIB {
        threads: u32 = 8, rnage 1..=16;
    }
}

fn main() {}
