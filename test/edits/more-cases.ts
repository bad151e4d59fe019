/** `expect` is the file afterwards, or a pattern for the refusal. Strings are UTF-8. */
export type Case = [
  name: string,
  file: string | Buffer,
  old: string,
  added: string,
  expect: string | Buffer | RegExp,
  options?: { all?: boolean; encoding?: string; name?: string },
];

const bytes = (text: string) => Buffer.from(text, "latin1");
const utf16be = (text: string) => Buffer.from(`\ufeff${text}`, "utf16le").swap16();
const [NOT_FOUND, AMBIGUOUS, PLACEHOLDER] = [/was not found/, /ambiguous/, /placeholder/];
const all = { all: true };

const BODY = "function f() {\n  a();\n  b();\n  c();\n}\n";
const lazy = (line: string): Case => [line, BODY, BODY, `function f(x) {\n  ${line}\n}\n`, PLACEHOLDER];
const honest = (line: string): Case => {
  const added = `function f(x) {\n  ${line}\n}\n`;
  return [line, BODY, BODY, added, added];
};

// biome-ignore format: one case a line
export const moreCases: Record<string, Case[]> = {
  "line ends": [
    ["CR only", "a\rb\rc\r", "a\nb", "a\nx\nb", "a\rx\rb\rc\r"],
    ["a lone CR in an LF file is a character", "a\rb\nc\n", "c", "c\nd", "a\rb\nc\nd\n"],
    ["doubled CR", "a\r\r\nb\r\r\n", "a\nb", "a\nx\nb", "a\r\r\nx\r\r\nb\r\r\n"],
    ["an unended last line grows", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
    ["old ends in a line break", "a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"],
    ["old ends in half a CRLF", "a\r\nb\r\n", "a\r", "x\r", "x\r\nb\r\n"],
    ["lines are joined", "a\r\nb\r\n", "a\nb", "a b", "a b\r\n"],
    ["only line ends differ", "a\r\nb\r\n", "a\r\nb", "a\nb", /No change/],
    ["each place keeps its own", "x\r\ny\nx\n", "x", "x\nz", "x\r\nz\r\ny\nx\nz\n", all],
    ["twins that differ in line ends", "a\r\nb\r\na\nb\n", "a\nb", "c", AMBIGUOUS],
    ["shared lines shift", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "b\nc\nd", "b\nc\r\nd\n"],
    ["changed lines keep theirs", "a\r\nb\nc\r\n", "a\nb\nc", "x\ny\nz", "x\r\ny\nz\r\n"],
    ["a line before a lone CRLF", "a\nb\r\nc\n", "b", "x\nb", "a\nx\r\nb\r\nc\n"],
    ["a slip in a CRLF file", "if (a) {\r\n\tb();\r\n}\r\n", "    b();\n}", "    b();\n    c();\n}", "if (a) {\r\n\tb();\r\n\tc();\r\n}\r\n"],
  ],
  encodings: [
    ["UTF-16BE", utf16be("a=1\r\n"), "a=1", "a=2\nb=🙂", utf16be("a=2\r\nb=🙂\r\n"), { encoding: "gbk" }],
    ["UTF-16LE with no BOM", Buffer.from("a=1\n", "utf16le"), "1", "二", Buffer.from("a=二\n", "utf16le"), { encoding: "utf16le" }],
    ["a BOM that is quoted", "\ufeffa\nb\n", "\ufeffa", "\ufeffx", "\ufeffx\nb\n"],
    ["text put before line one", "\ufeffa\n", "a", "x\na", "\ufeffx\na\n"],
    ["the whole text deleted", "\ufeffa\n", "a\n", "", "\ufeff"],
    ["utf8bom adds none", "a\n", "a", "é", "é\n", { encoding: "utf8bom" }],
    ["U+FEFF within the file", "a\n\ufeffb\n", "a", "x", "x\n\ufeffb\n"],
    ["Big5 trail byte", bytes("\xb3\x5c a\\b\n"), "\\", "/", bytes("\xb3\x5c a/b\n"), { encoding: "cp950" }],
    ["EUC-KR", bytes("\xc7\xd1\n"), "한", "한글", bytes("\xc7\xd1\xb1\xdb\n"), { encoding: "euckr" }],
    ["GB18030 has emoji", bytes("a\n"), "a", "😀", bytes("\x94\x39\xfc\x36\n"), { encoding: "gb18030" }],
    ["Windows-1252", bytes("\x93a\x94 \x81\n"), "a", "€", bytes("\x93\x80\x94 \x81\n"), { encoding: "windows1252" }],
    ["Windows-1251 lacks é", bytes("\xe4\xe0\n"), "да", "dé", /cannot be encoded/, { encoding: "windows1251" }],
    ["Shift-JIS would turn ¥ into a backslash", bytes("a\n"), "a", "¥", /cannot be encoded/, { encoding: "shiftjis" }],
    ["a character with two codes", bytes("\xed\x40 \x87\x90 a=1\n"), "a=1", "a=2", bytes("\xed\x40 \x87\x90 a=2\n"), { encoding: "shiftjis" }],
    ["a bad byte in GBK", bytes("\xd6\xd0\xff x\n"), "x", "文", bytes("\xd6\xd0\xff \xce\xc4\n"), { encoding: "gbk" }],
    ["a bad byte on the edited line", bytes("a=1 \xe9 b=1\n"), "a=1 � b=1", "a=2 � b=2", bytes("a=2 \xe9 b=2\n")],
    ["lookalike unreadable lines", bytes("a\n//\xd6\n//\xce\nb\n"), "a\n//�\n", "a\n", bytes("a\n//\xce\nb\n")],
    ["Chinese into an unset GBK file", bytes("// \xd6\xd0\xce\xc4\nx\n"), "x", "字", /would damage/],
    ["a trail byte in an unset Shift-JIS file", bytes("\x95\x5c\na\\b\n"), "\\", "/", /would damage/, all],
    ["a real U+FFFD", "a � b\n", "b", "� c", "a � � c\n"],
    ["half an emoji", "a😀\n", "\ud83d", "x", /cannot be encoded/],
    ["a NUL far in", `${"text\n".repeat(3000)}x=1\0`, "x=1", "x=2", /binary/],
    ["colour codes are text", "\x1b[31ma\x1b[0m\f\n", "a", "b", "\x1b[31mb\x1b[0m\f\n"],
  ],
  indentation: [
    ["two spaces for a tab", "a {\n\tb {\n\t\tc\n\t}\n}\n", "  b {\n    c\n  }", "  b {\n    c {\n      d\n    }\n  }", "a {\n\tb {\n\t\tc {\n\t\t\td\n\t\t}\n\t}\n}\n"],
    ["eight spaces for a tab", "{\n\tb;\n}\n", "        b;", "        if (x)\n                b;", "{\n\tif (x)\n\t\tb;\n}\n"],
    ["one level quoted, a deeper one added", "{\n\t\tb()\n}\n", "        b()", "        if x {\n            b()\n        }", "{\n\t\tif x {\n\t\t\tb()\n\t\t}\n}\n"],
    ["tabs for two spaces", "a:\n  b:\n    c: 1\n", "\t\tc: 1", "\t\tc:\n\t\t\td: 1", "a:\n  b:\n    c:\n      d: 1\n"],
    ["two spaces for four", "def f():\n    if a:\n        b()\n", "  if a:\n    b()", "  if a:\n    if c:\n      b()", "def f():\n    if a:\n        if c:\n            b()\n"],
    ["four spaces for two", "f {\n  a;\n  b;\n}\n", "    a;\n    b;", "    if (x) {\n        a;\n    }\n    b;", "f {\n  if (x) {\n    a;\n  }\n  b;\n}\n"],
    ["flush left and spaces for tabs", "{\n\tif a {\n\t\tb\n\t}\n}\n", "if a {\n    b\n}", "if a {\n    b\n} else {\n    c\n}", "{\n\tif a {\n\t\tb\n\t} else {\n\t\tc\n\t}\n}\n"],
    ["only the first line is bare", "{\n\tif a {\n\t\tb\n\t}\n}\n", "if a {\n        b\n    }", "if z {\n        b\n        c\n    }", "{\n\tif z {\n\t\tb\n\t\tc\n\t}\n}\n"],
    ["a bare first line and one more", "\tif a {\n\t\tb\n\t}\n", "if a {\n        b", "if a {\n        b\n    } else {\n        c", "\tif a {\n\t\tb\n\t} else {\n\t\tc\n\t}\n"],
    ["a bare first line with trailing spaces", "    if a: \n        b\n", "if a:\n        b", "if a:\n        b\n    else:\n        c", "    if a: \n        b\n    else:\n        c\n"],
    ["a file's first tab", "X=1 \nall:\n", "X=1\nall:", "X=1\nall:\n\tcc a.c", "X=1 \nall:\n\tcc a.c\n"],
    ["old starts with a line break", "{\n\ta\n\tb\n}\n", "\n    b", "\n    x\n    b", "{\n\ta\n\tx\n\tb\n}\n"],
    ["old ends in the next line's indentation", "{\n\ta\n\tb\n}\n", "    a\n    ", "    x\n    y\n    ", "{\n\tx\n\ty\n\tb\n}\n"],
    ["only punctuation", "{\n\t[\n\t]\n}\n", "    ]\n}", "    ],\n}", "{\n\t[\n\t],\n}\n"],
    ["a match from within a line", "\tx = f(a,\n\t\tb)\n", "f(a,\n        b)", "g(a,\n        c)", "\tx = g(a,\n\t\tc)\n"],
    ["a comment's alignment", "{\n\t/**\n\t * a\n\t */\n}\n", "    /**\n     * a\n     */", "    /**\n     * a\n     * b\n     */", "{\n\t/**\n\t * a\n\t * b\n\t */\n}\n"],
    ["a blank line gets none", "class A:\n    a = 1\n    b = 2\n", "a = 1\nb = 2", "a = 1\n\nb = 2", "class A:\n    a = 1\n\n    b = 2\n"],
    ["a line above the first", "class A:\n    a = 1\n    b = 2\n", "a = 1\nb = 2", "z = 0\na = 1\nb = 2", "class A:\n    z = 0\n    a = 1\n    b = 2\n"],
    ["a shallower line is added", "if a:\n    b()\n    c()\n", "        b()\n        c()", "        b()\n        c()\n    d()", "if a:\n    b()\n    c()\nd()\n"],
    ["lines are deleted", "{\n\ta\n\tb\n\tc\n}\n", "    a\n    b\n", "", "{\n\tc\n}\n"],
    ["a tab within a line", "A\t= 1\nB\t= 2\n", "A    = 1\nB    = 2", "A    = 1\nB    = 3", "A\t= 1\nB\t= 3\n"],
    ["nesting that the file does not have", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()", "if a:\n    b()\n    d()", NOT_FOUND],
    ["left of the margin", "a:\n  b\n  c\n", "      b\n      c", "      b\n    c\n  d", NOT_FOUND],
    ["replace_all with a slip in two places", "\ta()\n\t\ta()\n", "    a()", "    b()", AMBIGUOUS, all],
    ["a slip that changes nothing", "{\n\ta\n}\n", "    a", "\ta", /No change/],
  ],
  "other slips": [
    ["trailing spaces that the file lacks", "a\nb\n", "a  \nb", "a  \nc", "a\nc\n"],
    ["spaces after the match stay", "a \nb  \n", "a\nb", "a\nc", "a \nc  \n"],
    ["curly quotes on the changed line", "say(“hi”, 1)\n", 'say("hi", 1)', 'say("hi", 2)', "say(“hi”, 2)\n"],
    ["curly quotes sent for straight ones", 'x = "a"\ny = 1\n', "x = “a”\ny = 1", "x = “a”\ny = 2", 'x = "a"\ny = 2\n'],
    ["a zero-width space", "a\u200bb\nc\n", "ab\nc", "ab\nd", "a\u200bb\nd\n"],
    ["a decomposed accent", "cafe\u0301\n1\n", "café\n1", "café\n2", "cafe\u0301\n2\n"],
    ["escaped quotes", 'say("a")\n', 'say(\\"a\\")', 'say(\\"b\\")', 'say("b")\n'],
    ["an escape that may be source", "a();\nb();\n", "a();\\nb();", 'a();\\nputs("x\\n");', NOT_FOUND],
    ["numbers with arrows", "a\n  b\nc\n", "   2→  b\n   3→c", "   2→  b\n  x\n   3→c", "a\n  b\n  x\nc\n"],
    ["numbers in the old text only", "a\nb\n", "1: a\n2: b", "a\nx", "a\nx\n"],
    ["a stale first column", "5\tnut\n", "1\tnut", "1\tbolt", NOT_FOUND],
    ["the unended last line is deleted", "a\nb", "b\n", "", "a"],
    ["a final newline is added on purpose", "a\nb", "b", "b\n", "a\nb\n"],
  ],
  "never a guess": [
    ["overlapping matches", "x\nx\nx\n", "x\nx", "y", AMBIGUOUS],
    ["replace_all does not overlap", "aaa", "aa", "b", "ba", all],
    ["a longer number", "\tn = 10\n", "    n = 1", "    n = 2", NOT_FOUND],
    ["a decimal", "\tn = 1.5\n", "    n = 1", "    n = 2", NOT_FOUND],
    ["a longer name", "variant\n", "var ", "let ", NOT_FOUND],
    ["a line that is commented out", "// a()\nb()\n", "  a()\n  b()", "  c()", NOT_FOUND],
    ["another case", "Total = 1\n", "total = 1", "total = 2", NOT_FOUND],
    ["spaces within a string", 's = "a  b"\n', 's = "a b"', 's = "a c"', NOT_FOUND],
    ["a blank line added meanwhile", "a\n\nb\n", "a\nb", "a\nc", NOT_FOUND],
    ["a comment added meanwhile", "a // keep\nb\n", "a\nb", "c", NOT_FOUND],
    ["an empty old text", "a\n", "", "b", /old_string is empty/],
    ["only whitespace", "a\n", "\t", " ", NOT_FOUND],
  ],
  placeholders: [
    ...[
      "/* ... */", "// ...", "...", "// …existing code…", "<!-- rest of the file unchanged -->", "{/* ... other props ... */}",
      "-- ... remaining columns", "# (rest of the function remains the same)", "// rest of the implementation", "// existing code here",
      "// Other methods unchanged", "/* unchanged */", "// same as before", "// [previous code]", "// body omitted for brevity",
      "// ... 其余代码保持不变 ...", "# 此处省略原有逻辑", "// 其他代码不变", "a(); // ... rest unchanged", "... rest of code ...",
      "// keep existing logic", "// ... (the same as above)", "// rest of code...", '"""... existing code ..."""',
    ].map(lazy),
    ...[
      "// other code paths use the cache", "// existing users keep their plan", "// wait for the rest...", "// Loading...",
      "return [...rest];", "...rest,", 'log("// ... existing code ...");', "// 其他情况返回空", "// TODO: implement", "i--; // same",
      "// the order is unchanged when keys tie", "// 1, 2, ... n", "#include <other>",
    ].map(honest),
    ["a Python stub", "def f():\n    a()\n    b()\n", "    a()\n    b()", "    ...", "def f():\n    ...\n", { name: "a.py" }],
    ["nothing is deleted", "a\n", "a\n", "a\n// ... existing code ...\n", "a\n// ... existing code ...\n"],
  ],
};
