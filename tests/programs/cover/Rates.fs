// Each line that ends in "ran" does run, mostly as a copy in Billing.fs.
module Rates

open System

let inline larger x y =
    if x > y then // ran
        x + x // ran
    else
(* a comment (* and another *)
in the first column *)
        y + y // ran

let inline doubled items =
    items
    |> List.map (fun item ->
        Console.Write """a string
that ends in the first column"""
        item + item) // ran

let
#if !NEVER_DEFINED
    inline
#endif
    traced value =
    Console.Write(string '"' + @"\" + string (value + value) + string value)
    value + value // ran

type Rate(percent: int) =
    member _.Percent = percent // ran
    member _.Plus extra = percent + extra + extra + 1 + 2 // ran
    static member inline Sum(first, second) =
        Console.Write(string first + string second + string first)
        first + second // ran
    override _.ToString() = "rate" // never

let squares (count: int) =
    let inline square x =
        x * x // ran
    Console.Write(larger count 0) // the same assembly takes only the first way
    square count + int (square 2.0)

// The word inline, in a comment or a string, declares nothing.
let notCalled (amount: int) = Console.Write("let inline" + string amount + string (amount * amount + 1)) // never

let withLambda amounts = List.map (fun amount -> amount + 1) amounts // never

[<Runtime.CompilerServices.MethodImpl(Runtime.CompilerServices.MethodImplOptions.NoInlining)>]
let neverCopied () = 1 // never

let tooLarge x = x * x + x * 3 + x * 5 // never

// The largest of their kinds that a release build copies.
type Size = Tiny | Small | Medium | Large | Huge
let sum x y z : int = x + y + z + x + y // ran
let orZero value = match value with Some found -> found | None -> 0 // ran
let rank size = match size with Tiny -> 1 | Huge -> 2 | _ -> 0 // ran
let safely x = try 10 / x with _ -> 0 // ran
let upTo (last: int) = [| 1 .. last |] // ran
let repeat (last: int) = for _ in 0 .. last do Console.WriteLine() // ran
let thrice (step: int -> int) x = step (step (step x)) // ran
let private cubes a b : int = a * a * a + b * b * b
let partly x = cubes x // ran

let useLargest n =
    repeat n
    [ sum n n n; orZero (List.tryHead [ n ]); rank (if n > 1 then Tiny else Large); safely n
      (upTo n).Length; thrice ((+) n) n; partly n n; (Rate n).Plus n ]

let inline both (first: bool) (second: bool) = if first && second then 3 else 7

let limit = 5 // ran
