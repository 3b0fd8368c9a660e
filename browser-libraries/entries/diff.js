export { diffChars } from "diff";
