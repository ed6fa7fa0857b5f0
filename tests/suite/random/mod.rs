//! Seeded random programs and systems, against brute force that shares no code with the product.

mod guards;
mod language;
mod programs;
mod systems;
