// A steward's run through the queue. Verdicts are sent behind the scenes, so the next pair shows at once.
// The pair on show changes only when the steward acts, since a key must never land on a pair unseen.
import { loadSides } from "../../components/comparison.js";
import { undo } from "../../components/deciding.js";
import { refuse } from "../../components/refusals.js";
import { get, send } from "../../lib/api.js";

const FETCHED = 12;
const PRELOADED = 2;
const LARGEST_PAGE = 1000;

const keyOf = (item) => JSON.stringify([item.a.record, item.b.record]);
const requestFor = ({ item, seen }, verdict) => ({ a: item.a.record, b: item.b.record, verdict, seen });

export class Desk {
  /** A question is `{key, item, seen}`. It gains `sides` or `error`, and `overtaken` if it is answered elsewhere. */
  current = undefined;
  total = undefined;
  error = undefined;
  /** `{question, verdict}` for each verdict, with its `id` once it is stored. */
  answers = [];
  skipped = new Set();

  #kind;
  #onChange;
  #waiting = [];
  #unsettled = new Set(); // the answers that #waiting does not yet reflect
  #lastDecision = 0;
  #work = Promise.resolve();

  constructor(kind, onChange) {
    this.#kind = kind;
    this.#onChange = onChange;
  }

  get left() {
    return Math.max(0, this.total - this.answers.filter((answer) => this.#unsettled.has(answer)).length);
  }

  get isBusy() {
    return this.total === undefined || this.#unsettled.size > 0;
  }

  refresh = () => this.#inTurn(() => this.#fetch());

  retry = () => {
    this.#load(this.current);
    this.#onChange();
  };

  answer(verdict) {
    const question = this.current;
    if (!question?.sides || question.overtaken) return;
    const answer = { question, verdict };
    this.answers.push(answer);
    this.#unsettled.add(answer);
    this.#advance();
    this.#write(async () => {
      try {
        answer.id = (await send("POST", "api/decisions", requestFor(question, verdict))).id;
      } catch (error) {
        this.answers = this.answers.filter((other) => other !== answer);
        refuse(question.item, error, verdict);
      }
      answer.isSent = true;
    });
    this.refresh();
  }

  skip() {
    if (!this.current) return;
    if (!this.current.overtaken) this.skipped.add(this.current.key);
    this.#waiting = this.#waiting.filter((question) => question.key !== this.current.key);
    this.#advance();
    this.refresh();
  }

  revisitSkipped() {
    this.skipped.clear();
    this.refresh();
  }

  /** Takes back the last verdict, and shows its pair again. */
  undo() {
    const answer = this.answers.pop();
    if (!answer) return;
    const position = this.answers.length;
    this.current = answer.question;
    this.#onChange();
    this.#write(async () => {
      if (!answer.id) return;
      await undo(answer.id).catch((error) => {
        refuse(answer.question.item, error);
        // The verdict still stands, so the key can try again. A conflict would only repeat.
        if (error.status !== 409) this.answers.splice(position, 0, answer);
      });
    });
    this.refresh();
  }

  /** Looks whether anyone has decided since, and whether that answers the pair on show. */
  watch = (mayDecide) =>
    this.#inTurn(async () => {
      const [latest] = (await get("api/decisions", { limit: 1 })).items;
      if ((latest?.id ?? 0) > this.#lastDecision || !this.current) await this.#fetch();
      const question = this.current;
      if (!mayDecide || !question || (question.checked ?? question.seen) >= this.#lastDecision) return;
      question.checked = this.#lastDecision;
      await send("POST", "api/decisions", requestFor(question, "unsure"), { preview: true }).catch((error) => {
        if (error.status === 409) question.overtaken = error;
      });
    });

  /** Closing the tab would lose it, even from another page. */
  #write(task) {
    const warn = (event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    this.#inTurn(() => task().finally(() => removeEventListener("beforeunload", warn)));
  }

  #inTurn(task) {
    this.#work = this.#work
      .then(task)
      .then(
        () => (this.error = undefined),
        (error) => (this.error = error),
      )
      .then(this.#onChange);
  }

  async #fetch() {
    // A later turn will fetch, and verdicts should not wait behind this one.
    if ([...this.#unsettled].some((answer) => !answer.isSent)) return;
    const settled = [...this.#unsettled];
    const limit = Math.min(FETCHED + this.skipped.size, LARGEST_PAGE);
    const queue = await get("api/review", { kind: this.#kind, limit });
    const known = new Map(this.#waiting.map((question) => [JSON.stringify(question.item), question]));
    const isUntouched = (question) => question && !settled.some((answer) => sharesEntity(question, answer.question));
    this.#waiting = queue.items.map((item) => {
      const before = known.get(JSON.stringify(item));
      return Object.assign(isUntouched(before) ? before : { key: keyOf(item), item }, { seen: queue.last_decision });
    });
    settled.forEach((answer) => this.#unsettled.delete(answer));
    this.total = queue.total;
    this.#lastDecision = queue.last_decision;
    if (this.current) this.#upcoming().forEach((question) => this.#load(question));
    else this.#advance();
  }

  /** A verdict may answer or change the other questions about its entities, so those wait. */
  #upcoming() {
    const isFree = (question) =>
      question.key !== this.current?.key &&
      !this.skipped.has(question.key) &&
      ![...this.#unsettled].some((answer) => sharesEntity(question, answer.question));
    return this.#waiting.filter(isFree).slice(0, PRELOADED + 1);
  }

  #advance() {
    const upcoming = this.#upcoming();
    this.current = upcoming[0];
    upcoming.forEach((question) => this.#load(question));
    this.#onChange();
  }

  #load(question) {
    // A key's former holder is in no entity, and its item brings both sides' values.
    if (question.item.kind === "reissued") return void (question.sides = []);
    if (question.error) question.error = question.loading = undefined;
    question.loading ??= loadSides([question.item.a.record], [question.item.b.record])
      .then(
        (sides) => (question.sides = sides),
        (error) => (question.error = error),
      )
      .then(this.#onChange);
  }
}

const sharesEntity = (one, other) =>
  one.item.entities.some((entity) => other.item.entities.some(({ iri }) => iri === entity.iri));
