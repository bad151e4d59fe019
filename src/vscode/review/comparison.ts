import { type Difference, differences } from "./differences";
import { newId } from "./ids";

export type Change = Difference & { readonly id: number };

/** Two texts of a file and the hunks between them. An answered hunk reads the same on both sides, and so is gone. */
export class Comparison {
  private known: Change[] | undefined;

  constructor(
    private leftText: string,
    private rightText: string,
  ) {}

  get left(): string {
    return this.leftText;
  }

  get right(): string {
    return this.rightText;
  }

  set right(text: string) {
    if (text === this.rightText) return;
    this.rightText = text;
    this.known = undefined;
  }

  get changes(): readonly Change[] {
    this.known ??= differences(this.leftText, this.rightText).map((difference) => ({ ...difference, id: newId() }));
    return this.known;
  }

  find(id: number): Change | undefined {
    return this.changes.find((change) => change.id === id);
  }

  /** The right text as it would be without this hunk. */
  without({ newOffset, before, after }: Change): string {
    return splice(this.rightText, newOffset, after.length, before);
  }

  /** Copies the hunk to the left if `accept`, else takes it out of the right. The other hunks keep their ids. */
  settle(change: Change, accept: boolean): void {
    const growth = change.after.length - change.before.length;
    const index = this.changes.indexOf(change);
    if (accept) this.leftText = splice(this.leftText, change.oldOffset, change.before.length, change.after);
    else this.rightText = this.without(change);
    for (const later of this.changes.slice(index + 1)) {
      if (accept) later.oldOffset += growth;
      else {
        later.newOffset -= growth;
        later.line -= change.added - change.removed;
      }
    }
    this.known = this.changes.toSpliced(index, 1);
  }

  /**
   * Takes in somebody else's edits to the right text. Those that touch no hunk go to both sides, so that they are
   * never taken for part of the change. Gives whether any edit did touch a hunk.
   */
  absorb(text: string): boolean {
    if (text === this.rightText) return false;
    const { changes } = this;
    let [left, copied, growth, next, touched] = ["", 0, 0, 0, false];
    for (const edit of text === this.leftText ? [] : differences(this.rightText, text)) {
      for (let change = changes[next]; change && isAbove(change, edit); change = changes[++next]) {
        growth += change.after.length - change.before.length;
      }
      const change = changes[next];
      if (change && overlaps(change, edit)) touched = true;
      else {
        left += this.leftText.slice(copied, edit.oldOffset - growth) + edit.after;
        copied = edit.oldOffset - growth + edit.before.length;
      }
    }
    this.leftText = left + this.leftText.slice(copied);
    this.right = text;
    return touched;
  }
}

function overlaps(change: Change, edit: Difference): boolean {
  const [start, end] = [change.newOffset, change.newOffset + change.after.length];
  const [editStart, editEnd] = [edit.oldOffset, edit.oldOffset + edit.before.length];
  const refillsDeletion = start === end && editStart === editEnd && start === editStart;
  // After a last line that has no line end, more text would run on from it.
  const continuesLine = editStart === end && change.before !== "" && !change.before.endsWith("\n");
  return (editStart < end && start < editEnd) || refillsDeletion || continuesLine;
}

function isAbove(change: Change, edit: Difference): boolean {
  return change.newOffset + change.after.length <= edit.oldOffset && !overlaps(change, edit);
}

function splice(text: string, offset: number, length: number, insert: string): string {
  return text.slice(0, offset) + insert + text.slice(offset + length);
}
