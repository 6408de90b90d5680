<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<a:theme xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" name="Agreement">
  <a:themeElements>
    <a:clrScheme name="Agreement">
      <a:dk1><a:srgbClr val="000000"/></a:dk1>
      <a:lt1><a:srgbClr val="FFFFFF"/></a:lt1>
      <a:dk2><a:srgbClr val="1F2A44"/></a:dk2>
      <a:lt2><a:srgbClr val="E7E9EE"/></a:lt2>
      <a:accent1><a:srgbClr val="1F2A44"/></a:accent1>
      <a:accent2><a:srgbClr val="7A2E2E"/></a:accent2>
      <a:accent3><a:srgbClr val="2F5D50"/></a:accent3>
      <a:accent4><a:srgbClr val="8A6D1D"/></a:accent4>
      <a:accent5><a:srgbClr val="595959"/></a:accent5>
      <a:accent6><a:srgbClr val="A6ABB8"/></a:accent6>
      <a:hlink><a:srgbClr val="1F4E99"/></a:hlink>
      <a:folHlink><a:srgbClr val="5B3A82"/></a:folHlink>
    </a:clrScheme>
    <a:fontScheme name="Agreement">
      <a:majorFont><a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/></a:majorFont>
      <a:minorFont><a:latin typeface="Arial"/><a:ea typeface=""/><a:cs typeface=""/></a:minorFont>
    </a:fontScheme>
    <a:fmtScheme name="Agreement">
      <a:fillStyleLst>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
      </a:fillStyleLst>
      <a:lnStyleLst>
        <a:ln w="6350"><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln>
        <a:ln w="6350"><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln>
        <a:ln w="6350"><a:solidFill><a:schemeClr val="phClr"/></a:solidFill></a:ln>
      </a:lnStyleLst>
      <a:effectStyleLst>
        <a:effectStyle><a:effectLst/></a:effectStyle>
        <a:effectStyle><a:effectLst/></a:effectStyle>
        <a:effectStyle><a:effectLst/></a:effectStyle>
      </a:effectStyleLst>
      <a:bgFillStyleLst>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
        <a:solidFill><a:schemeClr val="phClr"/></a:solidFill>
      </a:bgFillStyleLst>
    </a:fmtScheme>
  </a:themeElements>
</a:theme>
