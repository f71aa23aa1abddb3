' Runs inside a converter. LibreOfficeKit's own loader cannot load a document without a window.

Const NEVER_EXECUTE = 0
Const NO_UPDATE = 0
Const PROPORTIONAL = 0
Const AS_CHARACTER = 1
Const LEFT_PAGES = 1
Const RIGHT_PAGES = 2
Const POINTS_IN_UNIT = 72 / 2540 ' Lengths are in hundredths of a millimetre.
Const FONT_LINE = 1.3 ' East Asian fonts make lines this many times their size.

Dim outcome ' What we report if the conversion fails at this point.

Function Setting(name, value)
  Dim result As New com.sun.star.beans.PropertyValue
  result.Name = name
  result.Value = value
  Setting = result
End Function

' The file named "note" gets the outcome, and on its next lines any error, or the count of pages
' and their names.
Sub Perform(action, sourceName, targetName, page)
  outcome = "unreadable"
  On Error GoTo Failed
  EnableReschedule(False) ' Otherwise idle work would lay out comments, which needs a GUI.
  folder = ConvertToURL(Environ("TMPDIR")) & "/"
  If action = "open" Then
    OpenDocument(folder & sourceName)
    Exit Sub
  End If
  document = FindDocument(folder & sourceName)
  If action = "close" Then
    document.close(True)
  ElseIf Right(targetName, 4) = "xlsx" Then
    SaveWorkbook(document, folder & targetName)
  Else
    SavePage(document, folder & targetName, CLng(page))
  End If
  WriteNote("done")
  Exit Sub
Failed:
  WriteNote(outcome & Chr(10) & "line " & Erl & ": " & Error$)
End Sub

Sub OpenDocument(address)
  document = StarDesktop.loadComponentFromURL(address, "_blank", 0, Array( _
    Setting("Hidden", True), _
    Setting("MacroExecutionMode", NEVER_EXECUTE), Setting("UpdateDocMode", NO_UPDATE)))
  If IsUnderstood(document) Then
    PreparePages(document)
    WriteNote("done" & Chr(10) & CountPages(document) & PageNames(document))
  Else
    document.close(True)
  End If
End Sub

Function FindDocument(address)
  documents = StarDesktop.Components.createEnumeration()
  Do
    document = documents.nextElement()
  Loop Until document.URL = address
  FindDocument = document
End Function

Function IsText(document)
  IsText = document.supportsService("com.sun.star.text.GenericTextDocument")
End Function

Function IsPresentation(document)
  IsPresentation = document.supportsService("com.sun.star.presentation.PresentationDocument")
End Function

Function IsMetafile(document)
  IsMetafile = Right(document.URL, 2) = "mf"
End Function

' A damaged file may open without an error, either as plain text that shows its bytes, or as empty.
Function IsUnderstood(document)
  For Each argument In document.Args
    If argument.Name = "FilterName" Then filter = argument.Value
  Next
  If Left(filter, 4) = "Text" Then
    IsUnderstood = False
  ElseIf IsMetafile(document) Then
    size = document.DrawPages.getByIndex(0).getByIndex(0).Size
    IsUnderstood = size.Width > 0 And size.Height > 0
  Else
    IsUnderstood = True
  End If
End Function

Sub Save(document, target, settings)
  outcome = "unwritable"
  document.storeToURL(target, settings)
End Sub

Sub SaveWorkbook(document, target)
  ' Without its macros, a formula that calls one would lose the value that Excel saved.
  If Not document.BasicLibraries.VBACompatibilityMode Then document.calculate()
  document.enableAutomaticCalculation(False)
  WriteSheetStates(document, target & ".sheets")
  Save(document, target, Array(Setting("FilterName", "Calc Office Open XML")))
End Sub

' The export reveals the active sheet. We only report which sheets were hidden, because the workbook
' may be locked, and because moving a sheet changes a sum across sheets.
Sub WriteSheetStates(document, target)
  outcome = "unwritable"
  Open target For Output As #2
  For index = 0 To document.Sheets.Count - 1
    sheet = document.Sheets.getByIndex(index)
    ' The export leaves out scenarios, and copies of another file's values.
    If Not sheet.IsScenario And sheet.LinkMode <> com.sun.star.sheet.SheetLinkMode.VALUE Then
      Print #2, IIf(sheet.IsVisible, "visible", "hidden")
    End If
  Next
  Close #2
End Sub

Sub PreparePages(document)
  If IsText(document) Then
    If document.Redlines.hasElements() Then
      CreateUnoService("com.sun.star.frame.DispatchHelper").executeDispatch( _
        document.CurrentController.Frame, ".uno:AcceptAllTrackedChanges", "", 0, Array())
    End If
    SpaceGridLinesAsWord(document)
  ElseIf IsMetafile(document) Then
    FitPageToPicture(document.DrawPages.getByIndex(0))
  End If
End Sub

' Writer puts a blank page before a section that must start on an odd or even one, as Word does. It
' also does so wherever the numbering starts again, which Word does not.
Function SkipsBlankPages(document)
  SkipsBlankPages = True
  If Not IsText(document) Then Exit Function
  styles = document.StyleFamilies.getByName("PageStyles")
  For index = 0 To styles.Count - 1
    style = styles.getByIndex(index)
    If style.PageStyleLayout = LEFT_PAGES Or style.PageStyleLayout = RIGHT_PAGES Then
      If style.isInUse() Then SkipsBlankPages = False
    End If
  Next
End Function

' We count as the export to PDF does.
Function CountPages(document)
  If IsPresentation(document) Then
    count = 0
    For index = 0 To document.DrawPages.Count - 1
      If document.DrawPages.getByIndex(index).Visible Then count = count + 1
    Next
    CountPages = count
  ElseIf IsText(document) Then
    device = CreateUnoService("com.sun.star.awt.Toolkit").createScreenCompatibleDevice(1, 1)
    CountPages = document.getRendererCount(document, Array( _
      Setting("RenderDevice", device), Setting("IsSkipEmptyPages", SkipsBlankPages(document))))
  Else
    CountPages = document.DrawPages.Count
  End If
End Function

' Each name of a Visio page is written as an address, so that it is one line of ASCII.
Function PageNames(document)
  names = ""
  If InStr(Right(document.URL, 5), ".v") > 0 Then
    For index = 0 To document.DrawPages.Count - 1
      names = names & Chr(10) & ConvertToURL("/" & document.DrawPages.getByIndex(index).Name)
    Next
  End If
  PageNames = names
End Function

' A visible slide's place among all the slides, counted from 1.
Function PlaceOfSlide(document, number)
  place = 0
  seen = 0
  Do Until seen = number
    If document.DrawPages.getByIndex(place).Visible Then seen = seen + 1
    place = place + 1
  Loop
  PlaceOfSlide = place
End Function

Sub SavePage(document, target, number)
  filter = "draw_pdf_Export"
  page = number
  If IsText(document) Then
    filter = "writer_pdf_Export"
  ElseIf IsPresentation(document) Then
    filter = "impress_pdf_Export"
    page = PlaceOfSlide(document, number)
  ElseIf document.supportsService("com.sun.star.sheet.SpreadsheetDocument") Then
    filter = "calc_pdf_Export"
  End If
  Save(document, target, Array(Setting("FilterName", filter), Setting("FilterData", Array( _
    Setting("PageRange", CStr(page)), Setting("ExportFormFields", False), _
    Setting("ExportBookmarks", False), Setting("UseTaggedPDF", False), _
    Setting("IsSkipEmptyPages", SkipsBlankPages(document)), _
    Setting("ExportNotes", False), Setting("ReduceImageResolution", False)))))
End Sub

' On a line grid, Word gives text with 1.5 spacing either 1.5 lines or the whole lines that it needs,
' whichever is more. LibreOffice multiplies the two, and pushes large text off the page.
Sub SpaceGridLinesAsWord(document)
  If Right(document.URL, 3) = "odt" Then Exit Sub
  On Error GoTo Finished ' The page is still worth having with LibreOffice's own spacing.
  styleName = document.Text.createTextCursor().PageStyleName
  pageStyle = document.StyleFamilies.getByName("PageStyles").getByName(styleName)
  If pageStyle.GridMode = 0 Then Exit Sub
  pitch = (pageStyle.GridBaseHeight + pageStyle.GridRubyHeight) * POINTS_IN_UNIT
  SpaceParagraphs(document.Text, pitch)
Finished:
End Sub

Sub SpaceParagraphs(text, pitch)
  blocks = text.createEnumeration()
  Do While blocks.hasMoreElements()
    block = blocks.nextElement()
    If block.supportsService("com.sun.star.text.TextTable") Then
      For Each name In block.CellNames
        SpaceParagraphs(block.getCellByName(name), pitch)
      Next
    Else
      SpaceParagraph(block, pitch)
    End If
  Loop
End Sub

Sub SpaceParagraph(paragraph, pitch)
  spacing = paragraph.ParaLineSpacing
  If spacing.Mode <> PROPORTIONAL Or spacing.Height <= 100 Or Not paragraph.SnapToGrid Then Exit Sub
  lines = -Int(-LineHeight(paragraph) / pitch)
  If lines > 1 Then
    spacing.Height = IIf(spacing.Height > 100 * lines, spacing.Height / lines, 100)
    paragraph.ParaLineSpacing = spacing
  End If
End Sub

' The height in points of a paragraph's tallest text or picture.
Function LineHeight(paragraph)
  tallest = 0
  portions = paragraph.createEnumeration()
  Do While portions.hasMoreElements()
    portion = portions.nextElement()
    height = portion.CharHeight * FONT_LINE
    If portion.TextPortionType = "Frame" Then
      figure = portion.createContentEnumeration("com.sun.star.text.TextContent").nextElement()
      If figure.AnchorType = AS_CHARACTER Then height = figure.Size.Height * POINTS_IN_UNIT
    End If
    If height > tallest Then tallest = height
  Loop
  LineHeight = tallest
End Function

Sub FitPageToPicture(page)
  picture = page.getByIndex(0)
  page.BorderLeft = 0 : page.BorderTop = 0 : page.BorderRight = 0 : page.BorderBottom = 0
  size = picture.Size
  page.Width = size.Width
  page.Height = size.Height
  picture.Position = CreateUnoStruct("com.sun.star.awt.Point")
  picture.Size = size
End Sub

Sub WriteNote(words)
  Open Environ("TMPDIR") & "/note" For Output As #1
  Print #1, words
  Close #1
End Sub
