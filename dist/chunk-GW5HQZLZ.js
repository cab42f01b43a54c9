import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{a as r,c as i}from"./chunk-7SUFPW6A.js";var o=i((p,e)=>{e.exports=r("node:util")});export{o as a};
