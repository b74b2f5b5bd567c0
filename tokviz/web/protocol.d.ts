// Built from the Python types by `npm run build`.

export interface Protocol {
  action:
    | Edit
    | Restore
    | SwitchMode
    | PasteChats
    | EditTemplate
    | UndoOrRedo
    | ApplyFix
    | FollowHint
    | SetTruncation
    | SetCost
    | Pick
    | Unset
    | Retry
    | Dismiss
    | OpenExample
    | OpenFile
    | Share
    | Export
    | Go
    | Poll
    | OpenTab
    | ExplainToken
    | SlideLength
    | ShowCall
    | RunAttention
    | StopAttention
    | ChooseRow
    | ChooseHead
    | UseFix
    | NamePad
    | DownloadTokenizer
    | ShowScript
    | Prove
    | CancelProof
    | RetryAll
    | ChooseDiff
    | ChooseColumns
    | CloseData
    | RefuseData
    | ReadAs
    | SetMaxLength
    | SetTemplate
    | RefuseUpload
    | CancelMeasuring
    | MeasureAgain
    | UseSample
    | OpenRow
    | DownloadLengths
    | TimeCalls
    | Repair
    | DownloadDiff
    | Search
    | OpenToken
    | Scan
    | StopScan
    | Predict
    | HideAnswer
    | NextQuestion
    | PreviousQuestion
    | OpenQuestion
    | SetControl
    | TakeAlong
    | ProveLesson;
  outbox: Outbox;
  screen: Screen;
  exported: Exported;
  explore: ExploreData;
  fix_padding: FixPaddingData;
  compare: CompareData;
  dataset: DatasetData;
  checkpoint: CheckpointData;
  learn: LearnData;
}
/**
 * What is typed. A change that is named as a `step`, such as removing a text, is undone by itself.
 */
export interface Edit {
  type: "edit";
  revision: string;
  inputs: Inputs;
  step?: string | null;
}
/**
 * What the editor holds. A field for JSON is text from the moment that it is typed in.
 */
export interface Inputs {
  texts?: string[] | null;
  pairs?: string[] | null;
  completions?: string[] | null;
  targets?: string[] | null;
  words?: string[][] | null;
  tags?: (string | number)[][] | null;
  answer_spans?: (string | number[] | null)[] | null;
  chats?:
    | {
        [k: string]: unknown;
      }[][]
    | null;
  chat_template?: string | null;
  tools?:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  chat_template_kwargs?:
    | string
    | {
        [k: string]: unknown;
      }
    | null;
  batch?:
    | string
    | {
        [k: string]: unknown;
      }
    | null;
}
/**
 * What the tab had before a reload or a restart.
 */
export interface Restore {
  type: "restore";
  values: {
    [k: string]: unknown;
  } | null;
  revision: string | null;
  sessions?: string[];
  files?: {
    [k: string]: string;
  };
}
export interface SwitchMode {
  type: "mode";
  mode: "texts" | "pairs" | "chats" | "completions" | "targets" | "words" | "batch";
}
export interface PasteChats {
  type: "paste-chats";
  text: string;
}
export interface EditTemplate {
  type: "template";
}
export interface UndoOrRedo {
  type: "undo" | "redo";
}
/**
 * The fix is looked up anew, so that one which rewrites the texts cannot undo a later keystroke.
 */
export interface ApplyFix {
  type: "fix";
  code: string;
  label: string;
}
export interface FollowHint {
  type: "hint";
}
export interface SetTruncation {
  type: "truncation";
  name: "longest_first" | "only_first" | "only_second";
}
export interface SetCost {
  type: "cost";
  name: string;
  value: boolean | number;
}
export interface Pick {
  type: "pick";
  name: string;
}
export interface Unset {
  type: "unset";
  key: string;
}
export interface Retry {
  type: "retry";
}
export interface Dismiss {
  type: "dismiss";
}
export interface OpenExample {
  type: "example";
  title: string;
}
export interface OpenFile {
  type: "open";
  name: string;
  content: string | null;
}
export interface Share {
  type: "share";
  address: string;
}
export interface Export {
  type: "export";
  what: "case" | "html" | "python" | "csv";
}
export interface Go {
  type: "go";
  page: "explore" | "fix_padding" | "learn";
  lesson?: string | null;
}
/**
 * Asks only for the page's data again, while work runs in the background.
 */
export interface Poll {
  type: "poll";
}
export interface OpenTab {
  type: "tab";
  tab: "table" | "why" | "decoded" | "python";
  attention?: boolean;
}
export interface ExplainToken {
  type: "focus";
  source: number;
  index: number;
}
export interface SlideLength {
  type: "length";
  value: number;
  drag?: string | null;
}
/**
 * Goes to a step of the recording. A click on Next counts from where the last click led, shown yet or not.
 */
export interface ShowCall {
  type: "call";
  to: number | ("previous" | "next");
}
export interface RunAttention {
  type: "attend";
  row: number;
}
export interface StopAttention {
  type: "stop-attending";
}
export interface ChooseRow {
  type: "attention-row";
  row: number;
}
export interface ChooseHead {
  type: "head";
  layer: number;
  head: number;
}
export interface UseFix {
  type: "use";
  kind: string;
}
export interface NamePad {
  type: "name-pad";
  token: string;
}
export interface DownloadTokenizer {
  type: "download";
  kind: string;
}
export interface ShowScript {
  type: "script";
  kind: string | null;
}
export interface Prove {
  type: "prove";
}
export interface CancelProof {
  type: "cancel";
}
export interface RetryAll {
  type: "retry";
}
export interface ChooseDiff {
  type: "diff";
  pair: [number, number] | null;
}
export interface ChooseColumns {
  type: "columns";
  column: string;
  by: string;
}
export interface CloseData {
  type: "close-data";
}
/**
 * The browser has kept back files that are too large.
 */
export interface RefuseData {
  type: "too-large";
  names: string[];
}
export interface ReadAs {
  type: "read-as";
  changes: ReadChanges;
}
export interface ReadChanges {
  column?: string | null;
  pair?: string | null;
  answer?: string | null;
  encoding?: string | null;
  separator?: string | null;
  header_line?: string | null;
  sheet?: string | null;
  shape?: string | null;
}
export interface SetMaxLength {
  type: "max-length";
  value: number | string | null;
}
export interface SetTemplate {
  type: "set-template";
  text: string;
}
/**
 * The browser has kept back files that are too large.
 */
export interface RefuseUpload {
  type: "too-large";
  names: string[];
}
export interface CancelMeasuring {
  type: "cancel";
}
export interface MeasureAgain {
  type: "again";
}
export interface UseSample {
  type: "use-sample";
}
export interface OpenRow {
  type: "open-row";
  row: number;
}
export interface DownloadLengths {
  type: "download";
  what: "csv" | "json";
}
export interface TimeCalls {
  type: "time";
}
export interface Repair {
  type: "fix";
  code: string;
  label: string;
}
export interface DownloadDiff {
  type: "diff";
}
export interface Search {
  type: "search";
  query: string;
  only: "all" | "special" | "added" | "bytes";
  page?: number;
}
/**
 * A token that no text gives alone, such as ##ing or part of a character, goes to Explore as its id.
 */
export interface OpenToken {
  type: "send-token";
  id: number;
  text: string | null;
}
export interface Scan {
  type: "scan";
  folder: string;
}
export interface StopScan {
  type: "stop-scan";
}
export interface Predict {
  type: "predict";
  value: string;
}
export interface HideAnswer {
  type: "hide";
}
export interface NextQuestion {
  type: "next";
}
export interface PreviousQuestion {
  type: "previous";
}
export interface OpenQuestion {
  type: "question";
  number: number;
}
export interface SetControl {
  type: "control";
  key: string;
  index: number;
}
/**
 * Leaves the lesson with its case.
 */
export interface TakeAlong {
  type: "go";
  page: "explore" | "fix_padding" | "learn";
  lesson?: string | null;
}
export interface ProveLesson {
  type: "prove";
}
export interface Outbox {
  session: string;
  /**
   * The last message that the browser knows to be done, and whose reply it has.
   */
  seen: number;
  messages: Message[];
}
export interface Message {
  number: number;
  /**
   * The page that sent it, which may since have been left.
   */
  page: string;
  action: {
    [k: string]: unknown;
  };
}
/**
 * What the component draws on every page.
 */
export interface Screen {
  session: string;
  /**
   * The number of the last message that was carried out.
   */
  done: number;
  page: string;
  about: string;
  editor: EditorPayload;
  /**
   * The browser only keeps these, to give them back after a reload.
   */
  settings: {
    [k: string]: unknown;
  };
  /**
   * And these, which name the data files that are open.
   */
  files: {
    [k: string]: string;
  };
  examples: ExamplePayload[];
  /**
   * The library's message, for as long as the case is the example of it.
   */
  said: string | null;
  undo: string | null;
  redo: string | null;
  /**
   * Whether the address holds a link to the case as it no longer is.
   */
  linkIsStale: boolean;
  loading: string | null;
  hasInputs: boolean;
  shares: boolean;
  /**
   * A lesson's case is not the visitor's own, which the browser keeps over a reload.
   */
  isMainCase: boolean;
  /**
   * The lesson that explains a finding, by the finding's code.
   */
  lessons: {
    [k: string]: string;
  };
  run: RunPayload | null;
  notices: Notice[];
  replies: [number, SavedFile | ShareLink | PasteRefusal][];
}
export interface EditorPayload {
  revision: string;
  mode: "texts" | "pairs" | "chats" | "completions" | "targets" | "words" | "batch";
  inputs: Inputs;
  /**
   * None while no checkpoint is loaded.
   */
  takesPictures: boolean | null;
}
export interface ExamplePayload {
  group: string;
  title: string;
  note: string;
  shows: string | null;
  error: ErrorPayload | null;
}
export interface ErrorPayload {
  message: string;
  cause: string;
  /**
   * A pattern that finds the message in a traceback.
   */
  sign: string;
}
export interface RunPayload {
  calls: string[];
  at: number;
  /**
   * Whether the case is no longer that call's.
   */
  isChanged: boolean;
  error: string | null;
  remarks: string[];
  /**
   * About the whole run.
   */
  lines: string[];
}
export interface Notice {
  message: string;
  ways: [string, Dismiss | EditTemplate | OpenExample | Pick | Retry | SwitchMode | Unset][];
}
export interface SavedFile {
  name: string;
  base64: string;
}
/**
 * A link, or with None the reason why there is none.
 */
export interface ShareLink {
  link: string | null;
  says: string;
}
export interface PasteRefusal {
  says: string;
}
export interface Exported {
  name: string;
  about: string;
  report: ReportPayload | null;
  inspection: InspectionPayload | null;
}
export interface ReportPayload {
  findings: FindingPayload[];
  allClear: string | null;
  hint: Hint | null;
  conversations: Conversations | null;
  batch: BatchPayload | null;
  target: BatchPayload | null;
  tags: TagsPayload | null;
  answers: Answer[];
  strategies: Strategy[];
  additions: AdditionsPayload | null;
  why: WhyPayload | null;
  decoded: DecodedPayload | null;
  python: string | null;
}
export interface FindingPayload {
  code: string;
  severity: "error" | "warning" | "note";
  headline: string;
  detail: string;
  cells: [number, number, number][];
  line: string;
  beside: [string, string][];
  fixes: FixPayload[];
}
export interface FixPayload {
  label: string;
  applies: boolean;
  advice: string;
  code: string;
}
export interface Hint {
  text: string;
  label: string;
  set: {
    [k: string]: unknown;
  };
}
export interface Conversations {
  summary: string;
  shown: Conversation[];
  more: string | null;
}
export interface Conversation {
  label: string;
  turns: ShownTurn[];
  branches: [string, ShownTurn[]][];
}
export interface ShownTurn {
  row: number;
  role: string;
  says: string;
  opensConversation: boolean;
  tokens: Said[];
}
export interface Said {
  position: number | null;
  text: string;
  learned: boolean;
  isMarker?: boolean;
  isFlagged?: boolean;
  times?: number;
}
export interface BatchPayload {
  shape: string;
  mode: "texts" | "pairs" | "chats" | "completions" | "targets" | "words" | "batch";
  title: string;
  noTypes: string | null;
  standIn: string | null;
  kind: string | null;
  predictsNext: boolean;
  isTarget: boolean;
  tagNames: {
    [k: string]: string;
  };
  appliesMask: boolean;
  positions: PositionsNote;
  eos: number | null;
  prefix: string | null;
  dropped: string[];
  /**
   * By id: the token, its text, and the sum of 1 for bytes, 2 for going on with a word and 4 for a special token.
   */
  pieces: {
    /**
     * @minItems 3
     * @maxItems 3
     */
    [k: string]: [string, string, number];
  };
  sources: SourcePayload[];
  rows: RowPayload[];
}
export interface PositionsNote {
  /**
   * Whether the model counts positions by column.
   */
  counts: boolean;
  /**
   * Whether left padding then changes its output.
   */
  matter?: boolean;
  note: string;
}
/**
 * One string that was tokenized.
 */
export interface SourcePayload {
  label: string;
  text: string;
  /**
   * All of its tokens, cut or not.
   */
  ids: number[];
  /**
   * The code points from each start or end of a token to the next. Unlike offsets, few change with an edit.
   */
  steps: number[] | null;
  /**
   * A digit for each token.
   */
  colours: string;
  /**
   * The tokens that stand for text which the vocabulary lacks.
   */
  unknown: number[];
  /**
   * Ranges of tokens that are in no row.
   */
  cut: [number, number][];
  counts: string;
  /**
   * Ranges of tokens that are an answer, where only answers get labels.
   */
  learned?: [number, number][];
  /**
   * Whether to keep its windows from a learner who is still to predict them.
   */
  unbanded?: boolean;
  /**
   * The character at which a completion starts.
   */
  boundary?: number;
  /**
   * In a rendered chat: the characters of each message, and its role.
   */
  contents?: [number, number, string][];
  /**
   * Each run of image tokens: its range of tokens, and then of characters.
   */
  images?: [number, number, number, number][];
  pictures?: ShownPicture[];
}
export interface ShownPicture {
  message: number;
  /**
   * @minItems 2
   * @maxItems 2
   */
  size: [number, number];
  first: number;
  stop: number;
  tiles: Tile[];
  grid: [number, number] | null;
}
export interface Tile {
  first: number;
  stop: number;
  place: [number, number] | null;
}
export interface RowPayload {
  label: string;
  sample: number;
  ids: number[];
  /**
   * A digit for each position, as is `special`.
   */
  mask: string;
  /**
   * 0 on padding, whatever the mask says.
   */
  content: string;
  special: string;
  types: number[] | null;
  labels: number[] | null;
  /**
   * A target's decoder_input_ids.
   */
  fed: number[] | null;
  /**
   * Its first and last position. It is empty where the row misses the answer.
   */
  answer: number[] | null;
  /**
   * The start and end of each position in turn, unless they are the sources' spans with zeros around them.
   */
  offsets: number[] | "spans" | null;
  /**
   * From each word id to the next. Unlike the ids, few change with an edit.
   */
  wordSteps: (number | null)[] | null;
  sequences: (number | null)[] | null;
  positions: number[] | null;
  /**
   * Where each sample of a packed row begins.
   */
  starts: number[];
  /**
   * A source, its first token here, that token's position, and the number of tokens.
   */
  runs: [number, number, number, number][];
}
export interface TagsPayload {
  summary: string;
  texts: Tagged[][];
}
export interface Tagged {
  word: string;
  tag: string;
  first: number;
  stop: number;
  lost: string | null;
}
export interface Answer {
  label: string;
  source: number;
  says: string;
  note: string;
  windows: [number, [number, number] | null][];
}
export interface Strategy {
  name: string;
  outcome: string;
  chosen: boolean;
}
export interface AdditionsPayload {
  summary: string;
  tokens: Addition[];
}
/**
 * An added token, with a word that holds it split without it and with it.
 */
export interface Addition {
  token: string;
  id: number;
  is_new: boolean;
  before: string[];
  after: string[];
}
export interface WhyPayload {
  words: WordPayload[];
  /**
   * What to say when there are no words.
   */
  none: string;
  stages?: {
    [k: string]: string;
  };
  framings?: {
    [k: string]: [string, boolean][];
  };
}
export interface WordPayload {
  source: number;
  /**
   * The place of its first token in the source.
   */
  first: number;
  count: number;
  /**
   * @minItems 2
   * @maxItems 2
   */
  span: [number, number];
  original: string;
  normalized: string | null;
  piece: string;
  changed: boolean;
  isAdded: boolean;
  legend: string;
  tokens: string[];
  ids: number[];
  /**
   * Why there are no steps, if there are none.
   */
  unavailable: string | null;
  kind: string | null;
  units: string[];
  opening: string;
  steps: {
    [k: string]: unknown;
  }[];
  closing: string;
  paths: Path[];
}
/**
 * One way to split a word under Unigram.
 */
export interface Path {
  tokens: string[];
  score: number;
}
export interface DecodedPayload {
  rows: DecodedRow[];
  more: number;
  cleansUp: boolean;
  imageToken: string | null;
}
export interface DecodedRow {
  label: string;
  shortened: boolean;
  /**
   * The text and its decoding, under a digit each for skip_special_tokens and clean_up_tokenization_spaces.
   */
  variants: {
    /**
     * @minItems 2
     * @maxItems 2
     */
    [k: string]: [[string, boolean][], [string, boolean][]];
  };
}
export interface InspectionPayload {
  verdict: RemarkPayload;
  findings: FindingPayload[];
  hasDiff: boolean;
  tables: FactTable[];
  template: string | null;
  chats: [string, string][] | null;
}
export interface RemarkPayload {
  tone: "good" | ("error" | "warning" | "note");
  headline: string;
  detail: string;
}
export interface FactTable {
  title: string;
  columns: string[];
  /**
   * Each row has its cells, and whether they disagree.
   */
  rows: [string[], boolean][];
}
export interface ExploreData {
  report: ReportPayload;
  tab: "table" | "why" | "decoded" | "python";
  length: LengthPayload | null;
  costs: CostsPayload | null;
  seesAttention: boolean;
  attention: AttentionStatus | null;
}
export interface LengthPayload {
  /**
   * Where the handle stands: at max_length or, where that is unset, at the batch's width.
   */
  value: number;
  isSet: boolean;
  least: number;
  most: number;
  step: number;
  cuts: string | null;
  pads: string | null;
  cutsLeft: boolean;
  padsLeft: boolean;
  multiple: number | null;
  /**
   * Its id, and its entry in `pieces`.
   */
  pad: [number, [string, string, number]] | null;
  previews: boolean;
}
export interface CostsPayload {
  settings: Cost[];
  /**
   * The case's processor_kwargs.
   */
  given: {
    [k: string]: unknown;
  } | null;
}
export interface Cost {
  /**
   * A dot leads into a setting that has several values, as in size.longest_edge.
   */
  name: string;
  value: boolean | number;
}
export interface AttentionStatus {
  offer?: string;
  busy?: string;
  fraction?: number | null;
  cancels?: boolean;
  refusal?: string;
  mayPass?: boolean;
  instead?: string | null;
  result?: AttentionPayload;
}
export interface AttentionPayload {
  row: number;
  layer: number;
  head: number;
  /**
   * For each token, its weight on each token.
   */
  masked: number[][];
  unmasked: number[][];
  /**
   * @minItems 2
   * @maxItems 2
   */
  titles: [string, string];
  /**
   * How much of the real tokens' attention this head gives to padding, with the mask and without.
   *
   * @minItems 2
   * @maxItems 2
   */
  shares: [string, string];
  /**
   * That share without the mask, for each layer and head.
   */
  leaks: number[][];
  says: string;
}
export interface FixPaddingData {
  padding?: ExistingPad | MissingPad;
  proof?: ProofStatus;
  report?: ReportPayload1;
}
export interface ExistingPad {
  own: PadToken;
  report: ReportPayload;
}
export interface PadToken {
  token: string;
  id: number;
  isEos: boolean;
}
export interface MissingPad {
  purpose: string;
  reason: string;
  cards: Card[];
  error: PadError;
  fixedBy: string | null;
  findings: FindingPayload[];
}
export interface Card {
  kind: string;
  title: string;
  vocabulary: string;
  token: string | null;
  grids: CardGrid[];
  remark: Remark;
  resize: string | null;
  code: string;
  script: string | null;
  use: string;
  inUse: boolean;
  download: string | null;
  canDownload: boolean;
}
export interface CardGrid {
  caption: string | null;
  batch: BatchPayload;
  marks: GridMark[];
  fault: RemarkPayload | null;
}
export interface GridMark {
  field: string;
  look: string;
  cells: [number, number, number][];
}
export interface Remark {
  tone: "good" | "note" | "warning";
  headline: string;
  detail: string;
}
export interface PadError {
  call: string;
  text: string;
}
export interface ProofStatus {
  offer?: string;
  busy?: string;
  fraction?: number | null;
  cancels?: boolean;
  refusal?: string;
  mayPass?: boolean;
  instead?: string | null;
  result?: ProofPayload;
  stale?: boolean;
}
export interface ProofPayload {
  remarks: RemarkPayload[];
  notes: string;
  output: string | null;
  measure: string;
  trials: TrialPayload[];
}
export interface TrialPayload {
  title: string;
  alone: string;
  readings: ReadingPayload[];
}
export interface ReadingPayload {
  way: string;
  used: boolean;
  output: string;
  difference: string;
  verdict: string;
  same: boolean;
}
/**
 * In place of the others, where there are no rows.
 */
export interface ReportPayload1 {
  findings: FindingPayload[];
  allClear: string | null;
  hint: Hint | null;
  conversations: Conversations | null;
  batch: BatchPayload | null;
  target: BatchPayload | null;
  tags: TagsPayload | null;
  answers: Answer[];
  strategies: Strategy[];
  additions: AdditionsPayload | null;
  why: WhyPayload | null;
  decoded: DecodedPayload | null;
  python: string | null;
}
export interface CompareData {
  rates: RatesData | null;
  diff: DiffData | null;
  comparison: ComparisonPayload | null;
  /**
   * Each with whether a second try can go otherwise.
   */
  failures: [string, boolean][];
  mostUploadBytes: number;
}
export interface RatesData {
  name: string;
  columns: string[];
  column: string;
  by: string;
  busy?: string;
  problem?: string;
  table?: RatesTable;
}
export interface RatesTable {
  columns: string[];
  /**
   * The group and the figures. The checkpoints take turns.
   */
  rows: [string, string[]][];
  note: string;
}
export interface DiffData {
  /**
   * @minItems 2
   * @maxItems 2
   */
  pair: [number, number];
  verdict: string;
  findings: FindingPayload[];
  /**
   * What is being done with the data file, which the verdict does not yet cover.
   */
  busy: string | null;
}
export interface ComparisonPayload {
  names: string[];
  tallies: string[][];
  texts: AlignedText[];
  shortened: boolean;
  ids: RemarkPayload[];
  costs: LanguageCost[];
}
export interface AlignedText {
  text: string;
  segments: [number, number][];
  /**
   * For each checkpoint, the stretches of the text with their tokens.
   */
  lines: [number, number, [string, string, boolean][]][][];
}
export interface LanguageCost {
  name: string;
  text: string;
  /**
   * For each checkpoint, the tokens and the share of the text that is lost, if any is.
   */
  bars: [number, string | null][];
}
export interface DatasetData {
  name: string;
  reading: ReadOptions;
  encodings: string[];
  /**
   * As it was typed.
   */
  headerLine: string;
  mostUploadBytes: number;
  isTooLarge: boolean;
  source?: DataSource;
  template?: RowTemplate;
  busy?: string;
  fraction?: number | null;
  cancelled?: boolean;
  survey?: SurveyPayload;
  /**
   * Whether the survey is of the rows so far.
   */
  isEarly?: boolean;
  /**
   * The max_length as it was typed, or empty for the recommended one.
   */
  asked: string;
  /**
   * Why it cannot be. The survey is then at the recommended one, and only what holds for any is drawn.
   */
  refusal?: string;
  timing?: string;
}
/**
 * How to read the data. What is None is worked out from the file.
 */
export interface ReadOptions {
  column?: string | null;
  pair?: string | null;
  answer?: string | null;
  encoding?: string | null;
  separator?: string | null;
  header_line?: number | null;
  sheet?: string | null;
  shape?: string | null;
}
/**
 * How the data was read, and its first rows.
 */
export interface DataSource {
  about: string;
  columns: string[];
  used: string[];
  kind: string | null;
  shape: string | null;
  shapes: string[];
  says: string | null;
  encoding: string | null;
  separator: string | null;
  isDelimited: boolean;
  header_line: number | null;
  sheets: string[];
  head: string[];
  rows: string[][];
}
export interface RowTemplate {
  given: string;
  says: string;
  checkpointHasOne: boolean;
}
export interface SurveyPayload {
  summary: string;
  learned: string | null;
  pictures: string | null;
  leftOut: string | null;
  recommendation: string;
  covers: Cover[];
  cut: [string, string, string][];
  overLimit: string | null;
  padding: [string, number, string][];
  notes: {
    [k: string]: string;
  };
  rows: {
    [k: string]: [number, string, number, string][];
  };
  skipped: [number, string, string][];
  findings: SetFindingPayload[];
  speed: string;
  histogram: Histogram;
  limit: number | null;
  least: number;
  recommended: number | null;
  maxLength: number | null;
  batchSize: number;
  counts: {
    [k: string]: number;
  };
  python: string;
}
export interface Cover {
  percent: number;
  length: number;
  sure: string | null;
}
export interface SetFindingPayload {
  code: string;
  severity: "error" | "warning" | "note";
  headline: string;
  detail: string;
  cells: [number, number, number][];
  line: string;
  beside: [string, string][];
  fixes: FixPayload[];
  /**
   * Those that can be opened, by their numbers from 1.
   */
  rows: number[];
}
export interface Histogram {
  step: number;
  counts: number[];
  beyond: number;
}
export interface CheckpointData {
  inspection?: InspectionPayload;
  vocabulary?: FoundTokens | null;
  scan: ScanStatus;
}
export interface FoundTokens {
  /**
   * The id, the token, its text, and whether that is bytes.
   */
  tokens: [number, string, string, boolean][];
  total: number;
  page: number;
  pages: number;
  query: string;
  only: "all" | "special" | "added" | "bytes";
}
export interface ScanStatus {
  lines: ScanLine[];
  busy: string | null;
  fraction: number | null;
  refusal: string | null;
  stopped: string | null;
}
/**
 * One checkpoint of a scan. It holds only text, so that the tokenizer can be freed.
 */
export interface ScanLine {
  name: string;
  cells: string[];
  bad: boolean;
}
export interface LearnData {
  lead: Lead;
  lesson: QuestionPayload;
  proof?: ProofStatus;
}
/**
 * What stands above the inputs.
 */
export interface Lead {
  title: string;
  number: number;
  questions: number;
  faults: string[];
  mistakes: string[];
  isChanged: boolean;
  note: string | null;
  hasPrevious: boolean;
  intro?: (string | unknown[])[];
}
export interface QuestionPayload {
  controls: LessonControl[];
  /**
   * The views before and after the answer. They decide the layout, which stays when the answer is shown.
   */
  drawn: string[];
  /**
   * Why the question does not apply to the case as it is now.
   */
  misfit?: string;
  attention?: AttentionStatus | null;
  asks?: (string | unknown[])[];
  choices?: [string, string][];
  views?: LiveViews;
  outcome?: Outcome;
}
export interface LessonControl {
  key: string;
  labels: string[];
  chosen: number | null;
}
export interface LiveViews {
  names: string[];
  batch: BatchPayload;
  findings: FindingPayload[];
  weights: Weight[] | null;
  training: Training | null;
}
export interface Weight {
  position: number;
  times: number;
  is_padding: boolean;
  score: number;
  unmasked: number;
  masked: number;
}
export interface Training {
  alphabet: string[];
  merges: [string, string][];
  steps: Step[];
  agrees: boolean;
}
/**
 * How things stand after some merges.
 */
export interface Step {
  words: [string[], number][];
  pairs: [string, string, number][];
  unseen: string[][];
}
export interface Outcome {
  predicted: string;
  isRight: boolean;
  right: string;
  now: string;
  tells: (string | unknown[])[];
  next: string | null;
}
