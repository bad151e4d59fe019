export const editorToolTokens = () => 0;
