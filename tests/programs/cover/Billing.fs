module Billing

open Rates

[<EntryPoint>]
let main arguments =
    let n = arguments.Length + 1
    let rate = Rate n
    for word in arguments do // these calls cannot be copies
        typeof<Rate>.DeclaringType.GetMethod("both").Invoke(null, [| true; (word = "yes") |]) |> ignore
    [ larger n 5; (doubled [ n ]).Head; traced n; rate.Percent; Rate.Sum(n, n); squares n
      limit; yield! useLargest n ]
    |> List.sum
    |> printfn "\n%d"
    0
