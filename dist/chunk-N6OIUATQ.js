import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
var r=/[<[|]|&#|phantom|(?:```|~~~)[\w+#-]{0,20}[^\w\r\n+#`~-]|(?:```|~~~)[\w+#-]{21}/,s=/(?<=[\p{Extended_Pictographic}\p{L}\p{Mn}])(?<![\0-\x7f\p{DI}])(\ufe0f?\u200d|\u200c|\ufe0f)|[\p{DI}\ufff9-\ufffb]|[^\P{Cc}\n\t]/gu;async function f(t){let n=o(t.replace(/^\ufeff/,"").replace(/\r\n?/g,`
`)),{text:e,...i}=r.test(n)?(await import("./hidden-markup-5EDXW4E4.js")).withoutHiddenMarkup(n):{text:n,images:[],isCut:!1};return{text:c(e).trim(),...i}}function c(t){return t.replace(s,"$1")}function o(t){if(t.length<=65536)return t;let n=t.lastIndexOf(`

`,65536),e=n>65536/2?t.slice(0,n):t.slice(0,65536).split(/[<[]/,1).join("");return`${e}

(${t.length-e.length} more characters left out)`}export{f as a,c as b};
