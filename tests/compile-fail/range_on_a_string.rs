cvarkit::cvars! {
    struct Jit in MYLIB {
        name: String = "a", range 1..=16;
    }
}

fn main() {}
