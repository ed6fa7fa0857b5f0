//! Generates the parser and fetches Z3.

mod z3;

fn main() {
    if let Err(error) = lalrpop::Configuration::new().set_in_dir("grammar").emit_rerun_directives(true).process() {
        println!("cargo::error=the grammar does not compile: {error}");
    }
    match z3::locate() {
        Ok(library) => println!("cargo::rustc-env=TICKPROOF_BUILT_Z3={}", library.display()),
        Err(advice) => println!("cargo::error={advice}"),
    }
}
