module Parcels

open System.Diagnostics.CodeAnalysis

type Parcel =
    | Letter
    | Box of weight: int
    | Pallet of boxes: int

let price parcel =
    match parcel with
    | Letter -> 1 // letter
    | Box weight -> weight * 2 // box
    | Pallet boxes -> boxes * 50 // pallet

let rec even n = if n = 0 then true else odd (n - 1)
and odd n = if n = 0 then false else even (n - 1)

let prices parcels =
    seq {
        for parcel in parcels do
            yield price parcel // sequence
    }

let later value =
    task {
        do! System.Threading.Tasks.Task.Yield()
        return value + 1 // task
    }

[<ExcludeFromCodeCoverage>]
let unused items = items |> Seq.map (fun item -> item + 1) // excluded

let stop = [| false |]

let rec ping () = if not (System.Threading.Volatile.Read(&stop.[0])) then pong ()
and pong () = ping ()

// The collector must be able to stop a thread that does nothing but make tail calls.
let collect () =
    let spinner = System.Threading.Thread(ping)
    spinner.Start()
    for _ in 1..10 do
        System.Threading.Thread.Sleep 5
        System.GC.Collect()
    stop.[0] <- true
    spinner.Join()

[<EntryPoint>]
let main arguments =
    if arguments.Length > 1 then collect ()
    let total = prices [ Letter; Box 3 ] |> Seq.sum
    System.Console.WriteLine((later total).Result)
    System.Console.WriteLine(even (int arguments.[0]))
    0
