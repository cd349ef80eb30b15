//! kernlet from the outside: the library, the command line and the emulated boards.

mod awkward;
mod bags;
mod boards;
mod budget;
mod command;
mod command_line;
mod damage;
mod docs;
mod footprint;
mod kinds;
mod mathematics;
mod mixture;
mod real_data;
mod svr;
mod tables;
mod training;
mod trust;
mod wire;
