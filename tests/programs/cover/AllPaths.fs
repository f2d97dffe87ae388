// main takes every path that there is, so a line or an outcome that reads as missed is false.
module AllPaths

open System
open System.Threading.Tasks

type Shape =
    | Dot
    | Line of int
    | Square of int
    | Box of int * int

type Order = { Count: int; Note: string option }

exception Refused of int

let mutable sink = 0

let keep (value: obj) =
    GC.KeepAlive value
    sink <- sink + 1

let fail how =
    match how with
    | 1 -> raise (FormatException "a")
    | 2 -> raise (FormatException "b")
    | 3 -> raise (Refused 1)
    | 4 -> failwith "c"
    | _ -> keep how

let guardedHandler how = // branches 3
    try
        fail how
    with
    | :? FormatException as error when error.Message = "a" -> keep 1
    | Refused code -> keep code

let guardedWildcard how = // branches 2
    try
        fail how
    with
    | error when error.Message = "a" -> keep 1
    | _ -> keep 2

let loneGuard how = // branches 2
    try
        fail how
    with _ when how = 1 || how = 3 ->
        keep 1

let typedHandler how = // branches 2
    try
        fail how
    with :? FormatException ->
        keep 1

let twoTypes how = // branches 3
    try
        fail how
    with
    | :? FormatException -> keep 1
    | Refused _ -> keep 2

let sameTypeTwice how = // branches 4
    try
        fail how
    with
    | :? FormatException when how = 1 -> keep 1
    | Refused code when code < how && sink % 2 = 0 -> keep code
    | :? FormatException -> keep 2
    | error -> keep error

let failureHandler how =
    try
        fail how
    with
    | Failure text -> keep text
    | _ -> keep 2

let anyHandler how =
    try
        try
            fail how
        finally
            keep 0
    with error ->
        keep error

let inTask how = // branches 2
    task {
        try
            do! Task.Yield()
            fail how
        with :? FormatException when how = 1 ->
            keep 1
    }

let inAsync how =
    async {
        use stream = new IO.MemoryStream()
        try
            fail how
        with :? FormatException when how = 1 ->
            keep stream
    }

let inSequence how = // branches 6
    seq {
        if how > 2 then
            yield 1
        for i in 1 .. how do
            yield i
        match how with
        | 0 -> yield! [ 1; 2 ]
        | _ -> ()
    }

let area shape =
    match shape with
    | Dot | Line _ -> keep 0
    | Box(width, _) when width > 2 -> keep width
    | Square side | Box(_, side) -> keep side

let guards shape limit = // branches 7
    match shape with
    | Line size | Square size when size > limit -> keep size
    | Line _ when limit = 2 -> keep 1
    | Box(1, _) when limit > 0 -> keep 2
    | Box(_, 1) when limit > 1 -> keep 3
    | Line _ | Square _ -> keep 4
    | Box _ -> keep 5
    | Dot -> keep 6

let options (first: int option) (second: int option) =
    match first, second with
    | Some a, Some b when a > b -> keep a
    | Some a, _ when a > 2 -> keep a
    | Some _, Some _ -> keep 2
    | None, Some _ -> keep 3
    | _, None -> keep 4

let kinds (value: obj) how = // branches 5
    match value with
    | :? string as text when text.Length > how -> keep text
    | :? int as number when number > how -> keep number
    | :? string | :? int -> keep 1
    | null -> keep 2
    | _ -> keep 3

let words text how = // branches 3
    match text with
    | "a" when not (how < 2 || how > 9) -> keep 1
    | "a" | "b" -> keep 2
    | _ -> keep 3

let conditionsInTask how =
    task {
        let mutable left = how
        let mutable both = false
        while left > 0 do
            do! Task.Yield()
            left <- left - 1
            both <- left > 0 && how > 2
        if how > 1 && how < 4 || how = 4 then
            do! Task.Yield()
        elif how = 0 then
            keep 1
        match! Task.FromResult how with
        | 0 -> keep 0
        | _ -> keep both
    }

let describe =
    function
    | { Count = 0 } -> keep 0
    | { Note = Some note } when note.Length > 1 && sink > 0 -> keep note
    | order -> keep order

let (|Even|Odd|) number = if number % 2 = 0 then Even else Odd

let lists items =
    match items with
    | [] -> keep 0
    | [ Even ] -> keep 1
    | [ Odd ] -> keep 2
    | _ :: _ :: rest -> keep rest

let arrays (items: int[]) = // branches 3
    match items with
    | [||] -> keep 0
    | [| only |] -> keep only
    | _ -> keep 2

let guardedArrays (items: int[]) (found: int option) = // branches 4
    match found, items with
    | Some value, _ when value > 2 -> keep value
    | Some _, [||] -> keep 1
    | _, [| only |] when only = 0 && found.IsNone -> keep only
    | _ -> keep 3

let arraysInFunction: int[] -> unit =
    function
    | [||] -> keep 0
    | [| only |] when only = 0 -> keep only
    | _ -> keep 2

let library (items: int list) (found: int option) how =
    keep (max how 2 + min how 2 + abs how)
    keep (defaultArg found 0)
    keep (found |> Option.map (fun value -> value + 1) |> Option.defaultValue 2)
    keep (compare how 2, not (how > 1), isNull (box found), string how)
    keep (items |> List.toArray |> Array.map (fun item -> item * 2))
    keep [| for item in items -> item + 1 |]
    keep [ 1 .. how ]
    keep $"{how} if"
    lock items (fun () -> keep 1)

let libraryInCondition (items: int[]) how = // branches 8
    if max how 0 > 2 then keep (abs how) else keep (string how)
    if Array.isEmpty items || how > 3 then keep 1
    keep (if how > 1 then max how 0 else 1)

let libraryWithLambdas how =
    keep (Ok how |> Result.bind (fun value -> if value > 1 then Ok value else Error "small"))
    let result = Ok how |> Result.bind (fun value -> if value > 2 then Ok value else Error "small")
    if [| how |] |> Array.map (fun item -> item + 1) |> Array.sum > 2 then keep result

let optionsInConditions (found: int option) (other: int voption) how = // branches 16
    if Option.exists (fun value -> value > 2) found then keep 1 else keep 2
    if found |> Option.forall (fun value -> value > 2) then keep 3
    if ValueOption.exists (fun value -> value > 2) other then keep 4
    if how > 0 && Option.exists (fun value -> value > 2) found then keep 5
    if Option.exists (fun value -> value > 1 && how > 2) found then keep 6
    // Only None makes this one false.
    if Option.exists (fun value -> value >= 0) found then keep 7

let pipedConditions (items: int list) how = // branches 10
    if items |> List.sumBy (fun item -> item + 1) > 2 then keep 1
    if how > 0 && items |> List.length > 2 then keep 2
    keep (items |> List.length > 1 && how > 3)
    let mutable left = 0
    while items |> List.length > left do
        left <- left + 1

let pipedMatch (items: int list) = // branches 4
    match items
          |> List.map (fun item -> item + 1)
          |> List.tryLast with
    | Some 1 -> keep 1
    | Some _ when items |> List.exists (fun item -> item > 2) -> keep 2
    | Some _ when (items |> List.length) > 2 -> keep 3
    | _ -> keep 4

// The compiler may copy the loops of these around their lambdas.
let copiedLoops (items: int list) (array: int[]) = // branches 2
    keep (items |> List.forall (fun item -> item < 2))
    keep (List.exists (fun item -> item > 100) items)
    keep (List.fold (fun sum item -> sum + item) 0 items)
    keep (List.tryFind (fun item -> item > 100) items)
    keep (Array.exists (fun item -> item > 100) array)
    keep (Array.forall (fun item -> item < 100) array)
    items |> List.iter (fun item -> if item > 1 then keep item)
    keep (List.exists (fun item -> item = 1) [ 1 ])

let copiedAroundArms (items: int list) =
    keep (List.exists (function 1 -> true | _ -> false) items)

type Parcel = { ...Order; Weight: int }

let spreads (order: Order) how = // branches 2
    let parcel: Parcel = { ...order; Weight = if how > 1 then how else sink }
    keep {| ...parcel; Label = $"{order.Count} of {order.Note} in {how}" |}

let delegates how = // branches 2
    Array.ForEach([| how |], Action<int>(fun value -> if value > 1 then keep value))
    Action<obj>(keep).Invoke how

let loopsInTask (items: int list) how = // branches 4
    task {
        for item in items do
            do! Task.Yield()
        use _ = new IO.MemoryStream()
        let! first = Task.FromResult 1
        and! second = Task.FromResult how
        if first > second then keep first
    }

let listsInConditions (items: int[]) how = // branches 10
    keep (List.sum [ for i in 1 .. how -> i ] > 3 && sink > 0)
    match [| for i in 1 .. how -> i |].Length with
    | 0 -> keep 0
    | _ when List.sum [ for i in 1 .. how -> i ] > 6 -> keep 1
    | _ when Array.sumBy (fun item -> item + 2) items > 2 -> keep 2
    | _ -> keep 3

let loops (items: int list) (all: int seq) how = // branches 12
    for item in items do
        keep item
    for item in all do
        keep item
    for i = how downto 1 do
        keep i
    for i in 0 .. 2 .. how do
        keep i
    let mutable left = how
    while left > 0 && left <> 3 do
        left <- left - 1

let inline sign (number: int) =
    if number > 0 then
        keep "positive"
    else
        keep "other"

let inline apply ([<InlineIfLambda>] step: int -> unit) how =
    if how > 2 then step how else step 0

let inlined how =
    sign how
    apply (fun value -> if value > 0 then keep value else keep "none") how
    if how > 0 then sign 1 else sign how

type Counter(start: int) =
    static let mutable made = 0
    let mutable count = if start > 0 then start else 0
    do made <- made + 1
    member _.Step(?by: int) =
        count <- count + defaultArg by made
        keep count

[<EntryPoint>]
let main _ =
    // No copy stands in for this call.
    typeof<Shape>.DeclaringType.GetMethod("sign").Invoke(null, [| 1 |]) |> ignore
    for how in 0..4 do
        let waits run how = (run how : Task<unit>).Wait()
        for handler in [ guardedHandler; guardedWildcard; loneGuard; typedHandler; failureHandler
                         twoTypes; sameTypeTwice; anyHandler; waits inTask; inAsync >> Async.RunSynchronously ] do
            for start in 0..1 do
                sink <- start
                try handler how with _ -> ()
        let items = List.init how id
        keep (Seq.sum (inSequence how))
        List.iter area [ Dot; Line 1; Square 1; Box(how, 1) ]
        List.iter describe [ { Count = how; Note = None }; { Count = 1; Note = Some(String('a', how)) } ]
        List.iter lists [ items; [ how ] ]
        for shape in [ Dot; Line 1; Square 1; Box(1, 1); Box(2, 1); Box(2, 2) ] do
            guards shape how
        for second in [ None; Some 1; Some 9 ] do
            options (Some how) second
            options None second
        for value in [ box "ab"; box 2; null; box 1.0 ] do
            kinds value how
        for text in [ "a"; "b"; "c" ] do
            words text how
        (conditionsInTask how).Wait()
        arrays (Array.ofList items)
        for found in [ None; Some how ] do
            guardedArrays (Array.ofList items) found
            optionsInConditions found (ValueOption.ofOption found) how
        arraysInFunction (Array.ofList items)
        library items (List.tryHead items) how
        libraryInCondition (Array.ofList items) how
        libraryWithLambdas how
        pipedConditions items how
        pipedMatch items
        copiedLoops items (Array.ofList items)
        copiedAroundArms items
        spreads { Count = how; Note = None } how
        delegates how
        (loopsInTask items how).Wait()
        listsInConditions (Array.ofList items) how
        loops items items how
        inlined how
        Counter(how).Step()
    0
