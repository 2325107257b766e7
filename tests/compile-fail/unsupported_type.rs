cvarkit::cvars! {
    struct Jit in MYLIB {
        ratio: f32 = 0.5;
    }
}

fn main() {}
