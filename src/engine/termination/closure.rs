//! Chooses conditions that a round keeps true and that together enable it.

use crate::kernel::Image;
use crate::logic::Term;
use crate::smt::{Answer, Session, Stop};

/// The positions of few such conditions, preferring earlier ones.
pub(super) fn closed(image: &Image, session: &mut Session) -> Result<Option<Vec<usize>>, Stop> {
    let all = |terms: &[Term], kept: &[usize]| Term::all(kept.iter().map(|at| terms[*at].clone()));
    let mut kept = Vec::from_iter(0..image.before.len());
    loop {
        session.push();
        session.assert([&all(&image.before, &kept), &image.enabled, &all(&image.after, &kept).negated()]);
        let answer = session.check(&[])?;
        let count = kept.len();
        if answer == Answer::Satisfiable {
            let values = session.values(&image.after)?;
            kept.retain(|at| values[*at].as_ref().is_some_and(Term::is_true));
        }
        session.pop();
        if kept.len() == count {
            break;
        }
    }
    let mut recurs = |kept: &[usize]| {
        session.refutes(&[all(&image.before, kept), image.enabled.and(&all(&image.after, kept)).negated()])
    };
    if !recurs(&kept)? {
        return Ok(None);
    }
    for at in (0..kept.len()).rev() {
        let fewer = [&kept[..at], &kept[at + 1..]].concat();
        if recurs(&fewer)? {
            kept = fewer;
        }
    }
    Ok(Some(kept))
}
