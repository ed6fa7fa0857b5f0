use rand::SeedableRng;
use rand::seq::IndexedRandom;
use tickproof::format::format;
use tickproof::syntax::{Dialect, parse};

use super::{COUNTER, Folder, RETRY, SUM};

const UNTIDY: &str = include_str!("fixtures/untidy.phase");
const TIDY: &str = include_str!("fixtures/tidy.phase");

#[test]
fn formats_every_construct_and_then_changes_nothing() {
    let folder = Folder::with("models/deep/a.phase", UNTIDY);
    assert_eq!(folder.run("fmt --check models").exits(1).output, "models/deep/a.phase\n");
    assert_eq!(folder.read("models/deep/a.phase"), UNTIDY);
    folder.run("fmt models").exits(0);
    assert_eq!(folder.read("models/deep/a.phase"), TIDY);
    assert_eq!(folder.run("fmt --check models").exits(0).output, "");
}

#[test]
fn keeps_the_byte_order_mark_and_line_endings() {
    for ending in ["\r\n", "\r"] {
        let dress = |text: &str| format!("\u{feff}{}", text.replace('\n', ending).replace("Header", "Größe 🚦"));
        let folder = Folder::with("a.phase", dress(UNTIDY.trim_end()));
        folder.run("fmt a.phase").exits(0);
        assert_eq!(folder.read("a.phase"), dress(TIDY));
    }
}

#[test]
fn leaves_alone_what_it_cannot_parse_or_read_and_goes_on() {
    let (broken, latin) = ("const  a: int = ;", b"const  a: int; // Gr\xf6\xdfe\n");
    let folder = Folder::with("a.phase", broken);
    folder.write("b.bpl", latin);
    folder.write("c.bpl", "const  a:int;");
    folder.run("fmt . missing.bpl").exits(2).says("a.phase:1:").says("UTF-8").says("missing.bpl");
    assert_eq!(folder.read("a.phase"), broken);
    assert_eq!(std::fs::read(folder.path("b.bpl")).unwrap(), latin);
    assert_eq!(folder.read("c.bpl"), "const a: int;\n");
}

#[cfg(unix)]
#[test]
fn writes_through_a_link_and_keeps_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with("real/a.phase", UNTIDY);
    let set_mode =
        |mode| std::fs::set_permissions(folder.path("real/a.phase"), PermissionsExt::from_mode(mode)).unwrap();
    symlink("real/a.phase", folder.path("link.phase")).unwrap();
    set_mode(0o440);
    folder.run("fmt link.phase").exits(2).says("read-only");
    set_mode(0o750);
    folder.run("fmt link.phase").exits(0);
    assert!(folder.path("link.phase").is_symlink());
    assert_eq!(folder.read("real/a.phase"), TIDY);
    assert_eq!(folder.path("real/a.phase").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert_eq!(folder.path("real").read_dir().unwrap().count(), 1);
}

#[test]
fn any_spacing_and_comments_survive_and_reach_a_fixed_point() {
    let gaps =
        [" ", " ", " ", " ", " ", " ", "\t", "\n", "\n\n\n", " /* a */ ", " // b\n", "\n// c\n", " /* d\n e */ "];
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    let solid = |text: &str| text.split_whitespace().collect::<String>();
    for source in [TIDY, COUNTER, RETRY, SUM].repeat(50) {
        let original = parse(source.into(), Dialect::Phase);
        let scatter =
            |lexeme: &tickproof::syntax::Lexeme| [original.source(lexeme.span), gaps.choose(&mut random).unwrap()];
        let text: String = original.lexemes.iter().flat_map(scatter).collect();
        let formatted = format(&parse(text.as_str().into(), Dialect::Phase)).unwrap_or_else(|| panic!("{text}"));
        assert_eq!(solid(&formatted), solid(&text));
        assert_eq!(format(&parse(formatted.as_str().into(), Dialect::Phase)), Some(formatted));
    }
}

#[cfg(unix)]
#[test]
fn an_interruption_leaves_no_temporary_file() {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    const FILES: usize = 1_000;
    let mut interruptions = 0;
    for _ in 0..5 {
        let folder = Folder::with("models/0.bpl", "const  a:int;");
        (1..FILES).for_each(|number| folder.write(&format!("models/{number}.bpl"), "const  a:int;"));
        let count = || folder.path("models").read_dir().unwrap().count();
        let mut command = folder.command("fmt models");
        // A shell makes its background jobs ignore the signal.
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            });
        }
        let mut child = command.spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if count() > FILES {
                // SAFETY: the child has not been waited for, so the id is still its own.
                unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGINT) };
                break;
            }
        }
        interruptions += usize::from(child.wait().unwrap().signal() == Some(libc::SIGINT));
        assert_eq!(count(), FILES);
    }
    assert!(interruptions > 0);
}
