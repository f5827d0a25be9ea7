mod choosing;
mod patterns;
