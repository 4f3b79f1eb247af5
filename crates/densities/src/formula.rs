//! A short way to write a [`Formula`](plausi_math::Formula).

/// Implements [`Formula`](plausi_math::Formula) over a number type `R`. See [`define`](crate::define).
///
/// | Clause | Meaning |
/// |---|---|
/// | `impl Type, "name";` or `struct Type, "name";` | The type, which `struct` also declares |
/// | `prepare [_, b] => [c, d] = ...;` | Optional work on the named arguments, hoisted when they are constant |
/// | `eval [a, _] => { ... }` | The value and partials. An argument named in neither list is unused |
/// | `summand [a, _] => { ... }` | Instead of `eval`: `(rest, excess, partials)`, which defers a logarithm |
/// | `parts A, B` | Optional cheaper formulas that add up to this one |
///
/// `formula!(impl Type<3> = Body + Normaliser)` makes a formula of three arguments from two parts, of
/// which the second does not use the variate.
#[macro_export]
macro_rules! formula {
    (struct $type:ident, $($rest:tt)*) => {
        #[doc(hidden)]
        pub struct $type;
        $crate::formula!(impl $type, $($rest)*);
    };
    (impl $type:ident<$count:literal> = $body:ident + $normaliser:ident) => {
        const _: () = {
            use $crate::plumbing::{Formula, Real, add, either};

            impl Formula<$count> for $type {
                const NAME: &'static str = $body::NAME;
                const PREPARED_FROM: [bool; $count] = either($body::PREPARED_FROM, $normaliser::USES);
                type Prepared<R: Real> = (<$body as Formula<$count>>::Prepared<R>, (R, [R; $count]));

                #[inline(always)]
                fn prepare<R: Real>(arguments: [R; $count]) -> Self::Prepared<R> {
                    ($body::prepare(arguments), $normaliser::at(arguments))
                }

                #[inline(always)]
                fn eval<R: Real>(arguments: [R; $count], prepared: Self::Prepared<R>) -> (R, [R; $count]) {
                    add($body::eval(arguments, prepared.0), prepared.1)
                }

                $crate::formula!(@parts $count, $body, $normaliser);
            }
        };
    };
    (impl $type:ident, $name:literal; prepare [$($early:tt),+] => [$($shared:pat_param),*] = $prepare:expr;
        $kind:ident [$($late:tt),+] => $body:block $(parts $($part:ident),+)?) => {
        const _: () = {
            use $crate::plumbing::{Formula, Real};
            const N: usize = $crate::count!($($late)+);

            impl Formula<N> for $type {
                const NAME: &'static str = $name;
                const PREPARED_FROM: [bool; N] = [$($crate::formula!(@named $early)),+];
                const USES: [bool; N] = $crate::plumbing::either(Self::PREPARED_FROM, [$($crate::formula!(@named $late)),+]);
                type Prepared<R: Real> = [R; $crate::count!($(($shared))*)];

                #[inline(always)]
                fn prepare<R: Real>([$($early),+]: [R; N]) -> Self::Prepared<R> {
                    $prepare
                }

                $crate::formula!(@$kind [$($late),+], [$($shared),*], $body);
                $($crate::formula!(@parts N, $($part),+);)?
            }
        };
    };
    (impl $type:ident, $name:literal; $kind:ident [$($late:tt),+] => $($rest:tt)*) => {
        $crate::formula!(@unprepared $type, $name, $kind [$($late),+] [$($late)+] [] $($rest)*);
    };
    (@unprepared $type:ident, $name:literal, $kind:ident $late:tt [$next:tt $($left:tt)*] [$($blank:tt)*] $($rest:tt)*) => {
        $crate::formula!(@unprepared $type, $name, $kind $late [$($left)*] [$($blank)* _] $($rest)*);
    };
    (@unprepared $type:ident, $name:literal, $kind:ident $late:tt [] [$($blank:tt)*] $($rest:tt)*) => {
        $crate::formula!(impl $type, $name; prepare [$($blank),*] => [] = []; $kind $late => $($rest)*);
    };
    (@named _) => { false };
    (@named $name:ident) => { true };
    (@eval $arguments:pat, $shared:pat, $body:block) => {
        #[inline(always)]
        fn eval<R: Real>($arguments: [R; N], $shared: Self::Prepared<R>) -> (R, [R; N]) $body
    };
    (@summand $arguments:pat, $shared:pat, $body:block) => {
        const DEFERS_LOG: bool = true;

        #[inline(always)]
        fn summand<R: Real>($arguments: [R; N], $shared: Self::Prepared<R>) -> (R, R, [R; N]) $body

        #[inline(always)]
        fn eval<R: Real>(arguments: [R; N], prepared: Self::Prepared<R>) -> (R, [R; N]) {
            let (rest, excess, partials) = Self::summand(arguments, prepared);
            (rest - $crate::define::special::ln_near_one(excess + 1.0, excess), partials)
        }
    };
    (@parts $count:tt, $($part:ident),+) => {
        fn parts() -> &'static [&'static dyn $crate::plumbing::Kernel] {
            const { &[$($crate::plumbing::Erased::<$part, $count>::KERNEL),+] }
        }
    };
}
