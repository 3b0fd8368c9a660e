import htm from "htm";
import { h } from "preact";

export const html = htm.bind(h);
export { Component, Fragment, createContext, h, render } from "preact";
export * from "preact/hooks";
