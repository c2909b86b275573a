mod assignment;
mod editing;
mod fixtures;
mod round_trip;
