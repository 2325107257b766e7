cvarkit::cvars! {
    struct Jit in MYLIB {
        letter: char = 'a';
    }
}

fn main() {}
