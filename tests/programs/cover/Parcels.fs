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

let (|Number|_|) (text: string) = if System.Char.IsDigit text.[0] then Some(int text) else None

let zone name = // branches 4
    match name with
    | "home" -> 1
    | "north" | "south" -> 2
    | Number far -> far
    | _ -> 0

let surcharge parcel limit = // branches 7
    match parcel with
    | Box weight when weight > limit -> 5
    | Box _ -> if limit > 2 && limit < 100 then zone "home" else zone "7"
    | _ -> 0

let everyOther (last: int64) = // branches 2
    let mutable sum = 0L
    for i in 0L .. 2L .. last do
        sum <- sum + i
    sum

let countUp last = // branches 2
    for i in 0 .. last do
        System.Console.Write(i * last)
        System.Console.Write ' '

let evens last = [ for i in 1 .. last do if i % 2 = 0 then yield i ] // branches 4

let letters (text: string) = // branches 2
    for letter in text do
        System.GC.KeepAlive(string letter + text + string letter)

let guarded count = // branches 0
    seq {
        try
            yield count
        finally
            System.GC.KeepAlive count // clean-up
    }

let released count =
    seq {
        try
            yield count
        finally
            System.GC.KeepAlive count // only at the end
    }

let labels (found: int option) (items: int list) =
    found
    |> Option.iter (fun value ->
        System.Console.Write value // lambda
        System.Console.Write(items.Length + value)) // end of lambda
    items
    |> List.map (fun item ->
        item + 1) // end of closure
    |> List.filter (fun item -> item > 1) // later stage

let waits count = // branches 2
    task {
        for _ in 1 .. count do
            do! System.Threading.Tasks.Task.Yield()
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
    letters "a"
    System.GC.KeepAlive(Seq.sum (guarded 1) + Seq.head (guarded 2))
    System.GC.KeepAlive(Seq.sum (released 1))
    System.GC.KeepAlive(labels (Array.tryItem 9 [| arguments.Length |]) [])
    let total = prices [ Letter; Box 3 ] |> Seq.sum
    System.Console.WriteLine((later total).Result)
    System.Console.WriteLine(even (int arguments.[0]))
    0
